#pragma once

#include <QString>
#include <tl/expected.hpp>

namespace headroom {

// Bad input. The message names the place, the cause and what would be right.
struct Error {
    QString message;
    QString key; // the plan key at fault, where there is one
};

template <class T>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error)
{
    return tl::unexpected(std::move(error));
}

inline tl::unexpected<Error> fail(QString message)
{
    return fail(Error{std::move(message), {}});
}

inline tl::unexpected<Error> failAt(const QString& key, const QString& reason)
{
    return fail(Error{key + QStringLiteral(": ") + reason, key});
}

// Puts a file name or a line in front of an error.
inline tl::unexpected<Error> failIn(const QString& place, const Error& error)
{
    return fail(Error{place + QStringLiteral(": ") + error.message, error.key});
}

} // namespace headroom
