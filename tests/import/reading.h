#pragma once

#include "core/base/json.h"
#include "core/import/import.h"
#include "core/plan/planjson.h"

#include <QTest>

namespace headroom::testing {

// Rows of a text and what it must give: "key.path=value" (null: absent), "?key.path" for an assumed key,
// "+id" for a finding and "-id" for none of that kind.
inline void addReadingColumns()
{
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("expected");
}

inline void checkReading(const std::vector<Source>& sources, const QString& expected)
{
    const auto imported = importSources(sources);
    QVERIFY2(imported, imported ? "" : qPrintable(imported.error().message));
    const Json plan = toJson(imported->plan);
    QStringList ids;
    for (const Finding& finding : imported->findings)
        ids << finding.type->id;
    QStringList wrong;
    for (const QString& item : expected.split(' ', Qt::SkipEmptyParts)) {
        const QString key = item.section('=', 0, 0);
        const QString got =
            key + '=' + QString::fromUtf8(compactJson(jsonAt(plan, key.toStdString()))).remove('"').replace(' ', "␣");
        if (item.startsWith('?')                               ? !imported->assumed.contains(item.sliced(1))
                : item.startsWith('+') || item.startsWith('-') ? ids.contains(item.sliced(1)) != item.startsWith('+')
                                                               : got != item)
            wrong << (item.contains('=') ? got : item);
    }
    QVERIFY2(wrong.isEmpty(), qPrintable(wrong.join(' ')));
}

inline void checkReadingRow()
{
    QFETCH(QString, text);
    QFETCH(QString, expected);
    checkReading({{{}, text}}, expected);
}

} // namespace headroom::testing
