#include "tests/bench/frame/bench.h"

#include <QCoreApplication>

int main(int argc, char** argv)
{
    const QCoreApplication application(argc, argv);
    return headroom::bench::runCases();
}
