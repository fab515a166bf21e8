#include "core/plan/planjson.h"
#include "tests/inventory/expectations.h"

#include <QDir>
#include <QScopeGuard>
#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

class TestMachines : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyOfferIsValidHardware()
    {
        QSet<QString> names;
        for (const Offer& offer : machineCatalog()) {
            Plan plan;
            VERIFY_OK(setValue(plan, "hardware", toJson(hardwareOf(offer))));
            QCOMPARE(findGpu(offer.gpu).value()->gpu.name, offer.gpu);
            QVERIFY(offer.price > 0 && !names.contains(offer.name));
            names << offer.name;
        }
    }

    void pricesShowTheirSource()
    {
        QCOMPARE(describePriceSource(*findOffer("P5.48xlarge").value()), "list of 2026-07-20");
        QCOMPARE(describePriceSource(*findOffer("NVIDIA DGX B200").value()), "undated, indicative");
    }

    void detects_data()
    {
        using Files = QMap<QString, QString>;
        QTest::addColumn<Files>("files");
        QTest::addColumn<QString>("machines");
        QTest::newRow("no limits") << Files{{"proc/self/cgroup", "0::/"},
                                            {"sys/fs/cgroup/memory.max", "max"},
                                            {"sys/fs/cgroup/cpu.max", "max 100000"}}
                                   << R"([{"gpu": "T4", "gpus_per_node": 4, "host_ram_gib": 256, "cpu_cores": 16,
                                           "cpu_simd": "avx2"}])";
        QTest::newRow("a limit on the group above") << Files{{"proc/self/cgroup", "0::/job/step"},
                                                             {"sys/fs/cgroup/job/memory.max", "68719476736"},
                                                             {"sys/fs/cgroup/job/step/cpu.max", "400000 100000"}}
                                                    << R"([{"host_ram_gib": 64, "cpu_cores": 4}])";
        QTest::newRow("control groups of version 1")
            << Files{{"proc/self/cgroup", "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a"},
                     {"sys/fs/cgroup/memory/memory.limit_in_bytes", "34359738368"},
                     {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000"},
                     {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"}}
            << R"([{"host_ram_gib": 32, "cpu_cores": 2}])";
    }

    void detects()
    {
        using Files = QMap<QString, QString>;
        QFETCH(Files, files);
        QFETCH(QString, machines);
        const QTemporaryDir root;
        files["proc/meminfo"] = "MemTotal: 268435456 kB";
        files["proc/cpuinfo"] =
            "physical id : 0\ncpu cores : 8\nflags : fpu lahf_lm avx2\n\nphysical id : 1\ncpu cores : 8";
        files["bin/nvidia-smi"] = "#!/bin/sh\nexec /bin/cat \"$SAMPLE\"\n";
        for (const auto& [path, text] : files.asKeyValueRange()) {
            QDir().mkpath(QFileInfo(root.filePath(path)).path());
            VERIFY_OK(writeFile(root.filePath(path), text.toUtf8(), Overwrite::No));
        }
        QFile::setPermissions(root.filePath("bin/nvidia-smi"), QFile::ReadOwner | QFile::ExeOwner);
        const auto restore = qScopeGuard([path = qgetenv("PATH")] { qputenv("PATH", path); });
        qputenv("PATH", root.filePath("bin").toLocal8Bit());
        qputenv("SAMPLE", sourcePath("tests/data/inventories/smi-xml-v11-t4/input.xml").toLocal8Bit());
        compareMachines(detectMachine(root.path()), parseJson(machines).value());
    }
};

HEADROOM_TEST(TestMachines)
#include "tst_machines.moc"
