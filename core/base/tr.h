#pragma once

#include <QCoreApplication>

namespace headroom {

// One translation context for the whole product: Tr::tr("...") where text is made, and
// QT_TRANSLATE_NOOP("headroom::Tr", "...") in tables whose text goes through Tr::tr later.
struct Tr {
    Q_DECLARE_TR_FUNCTIONS(headroom::Tr)
};

} // namespace headroom
