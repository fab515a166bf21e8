#include "tests/inventory/expectations.h"

using namespace headroom;
using namespace headroom::testing;

class TestSheets : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void reads_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("machines");
        QTest::newRow("counts and units in cells")
            << "Host,GPUs,RAM,Network,$/hr\nbig,8x H100,2 TB,400 Gb/s,\"$1,024.50\"\nsmall,RTX 4090 × 2,\"1,024\",1000 "
               "Mbps,0.526"
            << R"([{"gpu": "H100-SXM5-80GB", "gpus_per_node": 8, "host_ram_gib": 2048, "network_gbit_s": 400,
                    "price_per_hour": 1024.5},
                   {"gpu": "RTX-4090", "gpus_per_node": 2, "host_ram_gib": 1024, "network_gbit_s": 1,
                    "price_per_hour": 0.526}])";
        QTest::newRow("copied cells, with the memory that settles a name")
            << "Name\tGPU\tVRAM (GB)\t# GPUs\tMemory (MB)\nx\tA100\t80\t4\t524288\nTotal\t\t\t4\t524288"
            << R"([{"gpu": "A100-SXM4-80GB", "gpus_per_node": 4, "host_ram_gib": 512}])";
        QTest::newRow("the size as sold is not another card")
            << "GPU,GPU memory,Nodes\nA10,24 GB,3" << R"([{"gpu": "A10", "nodes": 3}])";
        QTest::newRow("Markdown")
            << "| Machine | GPU | GPUs | Price per GPU hour |\n|---|---|--:|---|\n| a | L4 | 2 | 0.8 |"
            << R"([{"gpu": "L4", "gpus_per_node": 2, "price_per_gpu_hour": 0.8}])";
        QTest::newRow("the plan's own keys")
            << "name,gpu,gpus_per_node,host_ram_gib,network_gbit_s,gpu_link\na,L4,2,64,25,pcie_no_p2p"
            << R"([{"gpus_per_node": 2, "host_ram_gib": 64, "network_gbit_s": 25, "gpu_link": "pcie_no_p2p"}])";
        QTest::newRow("a note over two lines")
            << "Name;GPU;Notes;RAM\na;T4;\"one\ntwo; three\";1.024,5" << R"([{"host_ram_gib": 1024.5}])";
        QTest::newRow("another cell shows the decimal mark")
            << "GPU;Price per hour;RAM\nT4;1,204;62,5" << R"([{"price_per_hour": 1.204}])";
        QTest::newRow("euros are not dollars")
            << "GPU;Price per hour (EUR)\nT4;0,50" << R"([{"gpu": "T4", "price_per_hour": null}])";
        QTest::newRow("a row for each node") << "Host,GPU,GPUs\nn1,T4,2\nn2,T4,2\ncpu1,none,0" << R"([{"nodes": 2}])";
    }

    void reads()
    {
        QFETCH(QString, text);
        QFETCH(QString, machines);
        compareMachines(readInventory({{"sheet", text}}), parseJson(machines).value());
    }

    void refuses_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("words");
        QTest::newRow("a mark that could be either") << "GPU;Price per hour\nT4;1,204" << "line 2: \"Price per hour\"";
        QTest::newRow("a decimal comma among commas") << "GPU,RAM\nT4,62,5" << "more cells than the header";
        QTest::newRow("words for a number") << "GPU,RAM\nT4,lots" << "\"lots\" is not a number";
        QTest::newRow("a negative size") << "GPU,RAM\nT4,-64" << "\"-64\" is not a number";
        QTest::newRow("bytes for bits") << "GPU,Network\nT4,2 TB" << "suits this column";
        QTest::newRow("half a GPU") << "GPU,GPUs\nT4,1.5" << "gpus_per_node";
        QTest::newRow("an open quote") << "GPU,Notes,RAM\nT4,\"a,64\nL4,b,32" << "never closed";
        QTest::newRow("prose") << "We have some GPUs." << "no machine is described";
        QTest::newRow("no GPU nodes") << "NodeName=n[1-4] RealMemory=1000" << "none of these nodes has a GPU";
        QTest::newRow("endless nodes") << "NodeName=n[1-999999999][1-999999999] Gres=gpu:1" << "more than 50,000";
        QTest::newRow("a newer file") << R"({"headroom": 2, "machines": []})" << "newer Headroom";
        QTest::newRow("a typo in a file") << R"({"machines": [{"name": "a", "hardware": {"node": 2}}]})"
                                          << "machines[0]: hardware.node";
        QTest::newRow("a price for nothing") << R"({"machines": [], "prices": {"p5.48xlarg": 3}})" << "p5.48xlarge";
    }

    void refuses()
    {
        QFETCH(QString, text);
        QFETCH(QString, words);
        const auto inventory = readInventory({{"input", text}});
        QVERIFY(!inventory);
        QVERIFY2(inventory.error().message.contains(words), qPrintable(inventory.error().message));
    }
};

HEADROOM_TEST(TestSheets)
#include "tst_sheets.moc"
