#include "core/plan/examples.h"

#include "core/plan/planjson.h"

#include <QDir>

namespace headroom {

Plan starterPlan()
{
    return loadPlan(":/examples/starter.json").value();
}

std::vector<Example> examples()
{
    std::vector<Example> all;
    for (const QFileInfo& file : QDir(":/examples").entryInfoList({"*.json"}, QDir::Files, QDir::Name))
        all.push_back({file.completeBaseName(), loadPlan(file.filePath()).value()});
    return all;
}

} // namespace headroom
