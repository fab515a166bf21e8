#include "core/import/python/values.h"

#include "core/recipes/optionvalues.h"

namespace headroom::python {
namespace {

bool encloses(const Block& block, qsizetype at)
{
    return block.span.from <= at && at <= block.span.to;
}

bool isTruthy(const Json& value)
{
    return value.is_string() ? !asText(value).isEmpty() : !value.empty() && value != false && value != 0;
}

} // namespace

Values::Values(const Module& module, std::function<Json(const QString&)> flag)
    : m_module(module)
    , m_flag(std::move(flag))
{
    for (const NodeId call : module.calls) {
        if (!module.callee(call).endsWith(".add_argument"))
            continue;
        for (const Item& item : module[call].items) {
            if (const QString name = asText(module[item.value].literal); item.key.isEmpty() && name.startsWith("--"))
                m_arguments[name.sliced(2).replace('-', '_')] = call;
        }
    }
}

bool Values::spend(int depth)
{
    constexpr int deepest = 40;
    return --m_budget > 0 && depth < deepest;
}

const Block* Values::functionAt(qsizetype at)
{
    m_budget -= std::ssize(m_module.blocks);
    const auto found = std::find_if(m_module.blocks.rbegin(), m_module.blocks.rend(), [&](const Block& block) {
        return block.kind == Block::Kind::Function && encloses(block, at);
    });
    return found == m_module.blocks.rend() ? nullptr : &*found;
}

const Block* Values::definitionOf(const QString& name, Block::Kind kind) const
{
    const auto found = std::ranges::find_if(m_module.blocks, [&](const Block& block) {
        return block.kind == kind && m_module.callee(block.header) == name;
    });
    return found == m_module.blocks.end() ? nullptr : &*found;
}

std::optional<bool> Values::truthOf(NodeId condition, int depth)
{
    const auto value = valueOf(condition, depth + 1);
    return value ? std::optional(isTruthy(*value)) : std::nullopt;
}

// Whether the branches around an assignment are taken. Those that the use is inside too must have been.
std::optional<bool> Values::isReached(const Assignment& assignment, qsizetype use, int depth, NodeId& open)
{
    std::optional<bool> reached = true;
    for (const Block& block : m_module.blocks) {
        if (block.kind != Block::Kind::Branch || !encloses(block, assignment.at) || encloses(block, use))
            continue;
        std::vector<NodeId> conditions = block.earlier;
        if (block.header != noNode)
            conditions.push_back(block.header);
        for (const NodeId condition : conditions) {
            const auto truth = truthOf(condition, depth);
            if (truth && *truth != (condition == block.header))
                return false;
            if (!truth) {
                reached.reset();
                open = condition;
            }
        }
    }
    return reached;
}

NodeId Values::assigned(const QString& name, qsizetype use, int depth)
{
    static const QRegularExpression setsUp("from_pretrained|peft|Config|Arguments|prepare_model");
    const auto found = m_module.assignments.constFind(name);
    const Block* function = functionAt(use);
    // A function sees its own variables, then its parameters, then the module's as they are when it is called.
    for (const bool local : {true, false}) {
        if (const NodeId given = local || !function ? noNode : parameter(*function, name); given != noNode)
            return given;
        if (found == m_module.assignments.cend())
            continue;
        for (auto each = found->rbegin(); each != found->rend() && spend(depth); ++each) {
            const Block* home = functionAt(each->at);
            const bool visible =
                local ? home == function && each->at <= use : function && (!home || name.contains('.'));
            NodeId open = noNode;
            const auto reached = visible ? isReached(*each, use, depth, open) : false;
            if (reached == false)
                continue;
            if (!reached && m_module[each->value].kind != Node::Kind::Call)
                return noNode;
            if (!reached && m_module.callee(each->value).contains(setsUp))
                m_openConditions.push_back(open);
            return each->value;
        }
    }
    return noNode;
}

// The argument of the function's first call, or else its default.
NodeId Values::parameter(const Block& function, const QString& name)
{
    const auto& parameters = m_module[function.header].items;
    const auto found = std::ranges::find_if(parameters, [&](const Item& item) {
        return item.key == name || (item.key.isEmpty() && m_module[item.value].text == name);
    });
    if (found == parameters.end())
        return noNode;
    m_budget -= std::ssize(m_module.calls);
    for (const NodeId call : m_module.calls) {
        if (m_module.callee(call) != m_module.callee(function.header))
            continue;
        const auto& given = m_module[call].items;
        const auto position = static_cast<std::size_t>(found - parameters.begin());
        if (const auto keyword = std::ranges::find(given, name, &Item::key); keyword != given.end())
            return keyword->value;
        if (position < given.size() && given[position].key.isEmpty())
            return given[position].value;
        break;
    }
    return found->key.isEmpty() ? function.header : found->value;
}

NodeId Values::member(NodeId owner, const QString& key, int depth)
{
    const std::vector<Item> items = itemsOf(owner, depth + 1);
    const auto found = std::find_if(items.rbegin(), items.rend(), [&](const Item& item) { return item.key == key; });
    return found == items.rend() ? noNode : found->value;
}

// "args.rank" is an attribute that was set, an argument of args's constructor, or the default of a flag or a field.
NodeId Values::named(NodeId id, int depth)
{
    const Node& node = m_module[id];
    const qsizetype use = node.span.from;
    NodeId found = assigned(node.text, use, depth);
    const QString last = node.text.section('.', -1);
    if (found != noNode || last == node.text || !m_flag(last).is_null())
        return found;
    if (const NodeId owner = assigned(node.text.section('.', 0, -2), use, depth); owner != noNode)
        found = member(owner, last, depth);
    if (found == noNode && m_arguments.contains(last))
        found = argument(m_arguments[last], "default");
    for (const Assignment& each : m_module.assignments.value(last)) {
        const bool isField = found == noNode && spend(depth) && !functionAt(each.at)
            && std::ranges::any_of(m_module.blocks, [&](const Block& block) {
                                 return block.kind == Block::Kind::Class && encloses(block, each.at);
                             });
        found = isField ? each.value : found;
    }
    return found;
}

// Calls that hand on one of their arguments, and the script's own functions.
NodeId Values::called(NodeId id, int depth)
{
    static const QStringList casts{"int", "float", "bool", "str", "Path"};
    const QString name = m_module.callee(id);
    const auto& items = m_module[id].items;
    if (casts.contains(name))
        return argument(id, {}, 0);
    if (name == "field" || name == "dataclasses.field")
        return argument(id, "default");
    if (name == "os.getenv" || name == "os.environ.get")
        return argument(id, "default", 1);
    if (name.endsWith(".get") && !items.empty()) {
        const NodeId owner = assigned(name.chopped(4), m_module[id].span.from, depth);
        if (owner == noNode || m_module[follow(owner, depth + 1)].kind != Node::Kind::Dict)
            return noNode;
        const NodeId found = member(owner, asText(m_module[items.front().value].literal), depth);
        return found == noNode ? argument(id, {}, 1) : found;
    }
    m_budget -= std::ssize(m_module.blocks);
    const Block* function = definitionOf(name, Block::Kind::Function);
    return function && function->header != id ? function->result : noNode;
}

NodeId Values::follow(NodeId id, int depth)
{
    if (!spend(depth))
        return id;
    const Node& node = m_module[id];
    NodeId next = noNode;
    if (node.kind == Node::Kind::Name) {
        next = named(id, depth + 1);
    } else if (node.kind == Node::Kind::Call) {
        next = called(id, depth + 1);
    } else if (node.kind == Node::Kind::Choice) {
        if (const auto truth = truthOf(node.subject, depth))
            next = node.items[*truth ? 0 : 1].value;
    } else if (node.kind == Node::Kind::Subscript && !node.items.empty()) {
        const Json index = valueOf(node.items.front().value, depth + 1).value_or(Json());
        next = assigned(m_module[node.subject].text + '.' + asText(index), node.span.from, depth + 1);
        const Node& owner = m_module[follow(node.subject, depth + 1)];
        if (next == noNode && owner.kind == Node::Kind::List && wholeNumber(index) >= 0 && index < owner.items.size())
            next = owner.items[index.get<std::size_t>()].value;
        else if (next == noNode && index.is_string())
            next = member(node.subject, asText(index), depth);
    }
    return next == noNode ? id : follow(next, depth + 1);
}

std::vector<Item> Values::itemsOf(NodeId id, int depth)
{
    std::vector<Item> found;
    if (!spend(depth))
        return found;
    for (const Item& item : m_module[follow(id, depth + 1)].items) {
        const NodeId inner = item.key == "**" ? follow(item.value, depth + 1) : noNode;
        if (inner != noNode && (m_module[inner].kind == Node::Kind::Dict || m_module.callee(inner) == "dict"))
            std::ranges::move(itemsOf(item.value, depth + 1), std::back_inserter(found));
        else if (spend(depth))
            found.push_back(item);
    }
    // What was set afterwards, as in kwargs["bf16"] = True or args.bf16 = True.
    if (m_module[id].kind == Node::Kind::Name) {
        const QString prefix = m_module[id].text + '.';
        m_budget -= m_module.assignments.size();
        QStringList names = m_module.assignments.keys();
        names.removeIf(
            [&](const QString& name) { return !name.startsWith(prefix) || name.count('.') > prefix.count('.'); });
        names.sort();
        for (const QString& name : std::as_const(names)) {
            const NodeId value = assigned(name, m_module[id].span.from, depth + 1);
            if (value != noNode || m_module.assignments[name].front().at < m_module[id].span.from)
                found.push_back({name.sliced(prefix.size()), value == noNode ? id : value, -1});
        }
    }
    return found;
}

NodeId Values::argument(NodeId call, const QString& keyword, qsizetype position)
{
    const auto& items = m_module[call].items;
    if (position >= 0 && position < std::ssize(items) && items[position].key.isEmpty())
        return items[position].value;
    const auto found = std::ranges::find(items, keyword, &Item::key);
    return keyword.isEmpty() || found == items.end() ? noNode : found->value;
}

std::optional<Json> Values::calculate(const Node& node, int depth)
{
    auto left = valueOf(node.items.front().value, depth + 1);
    const QString& name = node.text;
    if (!left)
        return {};
    if (node.items.size() == 1)
        return name == "not"    ? Json(!isTruthy(*left))
            : left->is_number() ? std::optional(jsonNumber(-left->get<double>()))
                                : std::nullopt;
    if ((name == "or" || name == "and") && isTruthy(*left) == (name == "or"))
        return left;
    auto right = valueOf(node.items.back().value, depth + 1);
    if (!right || name == "or" || name == "and")
        return right;
    if (name == "==" || name == "!=")
        return (*left == *right) == (name == "==");
    if (name == "in" && (right->is_string() || right->is_array()))
        return right->is_string() ? asText(*right).contains(asText(*left)) : std::ranges::count(*right, *left) > 0;
    if (name == "+" && left->is_string() && right->is_string())
        return (asText(*left) + asText(*right)).left(1024);
    if (!left->is_number() || !right->is_number())
        return {};
    const auto a = left->get<double>();
    const auto b = right->get<double>();
    const QHash<QString, bool> comparisons{{"<", a < b}, {">", a > b}, {"<=", a <= b}, {">=", a >= b}};
    if (comparisons.contains(name))
        return comparisons[name];
    const QHash<QString, double> results{
        {"+", a + b}, {"-", a - b}, {"*", a * b}, {"/", a / b}, {"//", std::floor(a / b)}, {"**", std::pow(a, b)}};
    const double result = results.value(name, NAN);
    return std::isfinite(result) ? std::optional(jsonNumber(result)) : std::nullopt;
}

std::optional<Json> Values::format(const Node& node, int depth)
{
    QStringList parts = QString(node.text).replace('}', '{').split('{');
    for (qsizetype index = 1; index < parts.size(); index += 2) {
        const NodeId found = spend(depth) ? assigned(parts[index], node.span.from, depth + 1) : noNode;
        const auto value = found == noNode ? std::nullopt : valueOf(found, depth + 1);
        if (!value)
            return {};
        parts[index] = asText(*value).left(256);
    }
    return parts.join(QString()).left(1024);
}

std::optional<Json> Values::valueOf(NodeId id, int depth)
{
    static const QRegularExpression constant(R"(\A(?:torch\.(\w+)|(?:\w+\.)?[A-Z][a-z]\w+\.([A-Z][A-Z_\d]+))\z)");
    if (!spend(depth))
        return {};
    id = follow(id, depth + 1);
    const Node& node = m_module[id];
    const QString callee = m_module.callee(id);
    if (node.kind == Node::Kind::Literal)
        return std::optional<Json>(std::in_place, node.literal);
    if (node.kind == Node::Kind::Format)
        return format(node, depth);
    if (node.kind == Node::Kind::Operator)
        return calculate(node, depth);
    if (callee.endsWith("16_supported")) // is_bf16_supported()
        return true;
    if (node.kind == Node::Kind::Name) {
        const QString last = node.text.section('.', -1);
        if (const auto match = constant.match(node.text); match.hasMatch())
            return match.captured(match.lastCapturedIndex());
        if (last != node.text && !m_flag(last).is_null()) {
            const Json given = m_flag(last);
            return !asNumber(given).is_null() ? asNumber(given) : !asFlag(given).is_null() ? asFlag(given) : given;
        }
        if (last == node.text || !m_arguments.contains(last))
            return node.text == "__name__" ? std::optional<Json>("__main__") : std::nullopt;
        const NodeId action = argument(m_arguments[last], "action");
        return std::optional<Json>(std::in_place,
                                   action == noNode ? Json() : Json(m_module[action].literal == "store_false"));
    }
    const bool isDict = node.kind == Node::Kind::Dict || callee == "dict";
    if (!isDict && node.kind != Node::Kind::List)
        return {};
    Json whole = isDict ? Json::object() : Json::array();
    for (const Item& item : itemsOf(id, depth + 1)) {
        const auto value = valueOf(item.value, depth + 1);
        if (!value || whole.size() >= jsonKeyLimit)
            return {};
        (isDict ? whole[item.key.toStdString()] : whole.emplace_back()) = *value;
    }
    return std::optional<Json>(std::in_place, std::move(whole));
}

} // namespace headroom::python
