#pragma once

#include "core/base/json.h"

#include <QHash>

#include <vector>

// As much of Python's syntax as a training script's settings need. Code that it cannot parse is skipped.
namespace headroom::python {

struct Span {
    qsizetype from = 0;
    qsizetype to = 0;
};

using NodeId = int;
inline constexpr NodeId noNode = -1;

// An argument, a dictionary's entry or a list's element.
struct Item {
    QString key; // empty for a positional one, and "**" for one that is unpacked
    NodeId value = noNode;
    qsizetype from = 0;
};

struct Node {
    enum class Kind { Other, Literal, Format, Name, Attribute, Call, Subscript, List, Dict, Operator, Choice };

    Kind kind = Kind::Other;
    Span span;
    QString text; // a name with its dots, an attribute, an operator or an f-string
    Json literal;
    NodeId subject = noNode; // what is called, indexed or asked for an attribute; a choice's condition
    std::vector<Item> items; // also the operands of an operator, and the two results of a choice
};

// The body of a def, a class or a branch.
struct Block {
    enum class Kind { Function, Class, Branch };

    Kind kind = Kind::Branch;
    Span span;
    NodeId header = noNode; // a def's or a class's name and brackets, parsed as a call; a branch's condition
    std::vector<NodeId> earlier; // the conditions that must be false to reach an elif or an else
    NodeId result = noNode; // what a function returns
};

struct Assignment {
    NodeId value = noNode;
    qsizetype at = 0; // where it takes effect
};

struct Module {
    std::vector<Node> nodes;
    std::vector<Block> blocks;
    std::vector<NodeId> calls; // in the order in which they end
    QHash<QString, std::vector<Assignment>> assignments; // by name, with its dots
    QString withoutComments; // of the same length as the code

    const Node& operator[](NodeId id) const { return nodes.at(static_cast<std::size_t>(id)); }
    // The name of what a call calls, with its dots.
    QString callee(NodeId call) const;
};

Module parseModule(const QString& code);

} // namespace headroom::python
