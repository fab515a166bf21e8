#pragma once

#include "core/import/python/syntax.h"

#include <functional>

namespace headroom::python {

// Works out values through plain variables, dictionaries, defaults and arithmetic. It runs nothing.
class Values {
public:
    // `flag` gives the value that the script's command line has for a name, or null.
    Values(const Module& module, std::function<Json(const QString&)> flag);

    // The node that a name or an index stands for. It is the node itself if it is neither, or cannot be followed.
    NodeId follow(NodeId id, int depth = 0);
    // Empty if the value is not known without running the script.
    std::optional<Json> valueOf(NodeId id, int depth = 0);
    // A call's or a dictionary's items, with those that it unpacks. What cannot be unpacked keeps the key "**".
    std::vector<Item> itemsOf(NodeId id, int depth = 0);
    NodeId argument(NodeId call, const QString& keyword, qsizetype position = -1);

    // The conditions that could not be worked out, and that chose a call.
    const std::vector<NodeId>& openConditions() const { return m_openConditions; }
    const Block* definitionOf(const QString& name, Block::Kind kind) const;

private:
    bool spend(int depth);
    const Block* functionAt(qsizetype at);
    std::optional<bool> truthOf(NodeId condition, int depth);
    std::optional<bool> isReached(const Assignment& assignment, qsizetype use, int depth, NodeId& open);
    NodeId assigned(const QString& name, qsizetype use, int depth);
    NodeId parameter(const Block& function, const QString& name);
    NodeId named(NodeId id, int depth);
    NodeId called(NodeId id, int depth);
    NodeId member(NodeId owner, const QString& key, int depth);
    std::optional<Json> calculate(const Node& node, int depth);
    std::optional<Json> format(const Node& node, int depth);

    const Module& m_module;
    std::function<Json(const QString&)> m_flag;
    QHash<QString, NodeId> m_arguments; // argparse's, with their defaults
    std::vector<NodeId> m_openConditions;
    qsizetype m_budget = 3'000'000; // steps left: a value can double at every line
};

} // namespace headroom::python
