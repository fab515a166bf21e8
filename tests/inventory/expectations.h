#pragma once

#include "core/inventory/inventory.h"
#include "tests/support/testing.h"

namespace headroom::testing {

// `expected` has a {key path: value} for each machine. Null stands for a key that is absent; sizes match to 1%.
inline void compareMachines(const Result<Inventory>& inventory, const Json& expected)
{
    VERIFY_OK(inventory);
    QCOMPARE(inventory->machines.size(), expected.size());
    for (std::size_t at = 0; at < expected.size(); ++at) {
        const Json hardware = toJson(inventory->machines[at].hardware);
        for (const auto& [path, value] : expected[at].items()) {
            const Json& got = jsonAt(hardware, path);
            const bool same = path.ends_with("_gib") && got.is_number() && value.is_number()
                ? std::abs(got.get<double>() / value.get<double>() - 1) < 0.01
                : got == value;
            QVERIFY2(same, (path + " should be " + value.dump() + " in " + hardware.dump()).c_str());
        }
    }
}

// Rows of a source, its machines, and the ids of all its findings.
inline void addSourceColumns()
{
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("machines");
    QTest::addColumn<QString>("findings");
}

inline void sourceRow(const char* name, const QString& text, const QString& machines, const QString& findings = {})
{
    QTest::newRow(name) << text << machines << findings;
}

inline void checkSourceRow()
{
    QFETCH(QString, text);
    QFETCH(QString, machines);
    QFETCH(QString, findings);
    const auto inventory = readInventory({{"input", text}});
    compareMachines(inventory, parseJson(machines).value());
    QStringList ids;
    for (const Finding& finding : inventory.value_or(Inventory()).findings)
        ids << finding.type->id;
    ids.removeDuplicates();
    QCOMPARE(ids.join(' '), findings);
}

} // namespace headroom::testing
