#pragma once

#include "core/base/result.h"
#include "core/base/tr.h"

namespace headroom {

// How something that the user asked for went: a line for the status bar, or an error for the notice bar.
struct Report {
    Report(QString message = {})
        : text(std::move(message))
    {
    }
    Report(const tl::unexpected<Error>& failure)
        : text(failure.value().message)
        , isError(true)
    {
    }
    Report(const Result<QString>& outcome)
        : text(outcome ? *outcome : outcome.error().message)
        , isError(!outcome)
    {
    }

    QString text;
    bool isError = false;
};

inline Report reportOfSave(const Result<void>& saved, const QString& path)
{
    return saved.map([&] { return Tr::tr("Saved %1").arg(path); });
}

} // namespace headroom
