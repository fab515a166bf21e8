#include "core/import/python/syntax.h"

#include "core/import/plaintext.h"
#include "core/recipes/optionvalues.h"

namespace headroom::python {
namespace {

struct Token {
    enum class Kind { End, Name, Number, String, Operator };

    Kind kind = Kind::End; // of a logical line
    Span span;
};

qsizetype endOfString(const QString& code, qsizetype quote)
{
    const QString triple(3, code[quote]);
    const bool isLong = QStringView(code).mid(quote, 3) == triple;
    for (qsizetype at = quote + (isLong ? 3 : 1); at < code.size(); ++at) {
        if (code[at] == '\\')
            ++at;
        else if (isLong ? QStringView(code).mid(at, 3) == triple : code[at] == code[quote])
            return at + (isLong ? 3 : 1);
        else if (!isLong && code[at] == '\n')
            return at;
    }
    return code.size();
}

std::vector<Token> tokenize(QString& code)
{
    static const QRegularExpression token(
        R"((?<comment>#[^\n]*)|(?<string>[rRbBuUfF]{0,2}["'])|(?<name>[^\W\d]\w*)|(?<number>\.?\d[\w.]*(?:(?<=[eE])[-+]\d+)?))"
        R"(|\\\n|\n|\*\*|//|->|[-+*/=!<>:]=|\S)",
        QRegularExpression::UseUnicodePropertiesOption);
    const QString text = code;
    std::vector<Token> tokens;
    int depth = 0;
    for (auto match = matchFrom(token, text, 0); match.hasMatch();) {
        Span span{match.capturedStart(), match.capturedEnd()};
        const QChar first = text[span.from];
        if (match.hasCaptured("comment")) {
            blankOut(code, span.from, span.to);
        } else if (match.hasCaptured("string")) {
            span.to = endOfString(text, span.to - 1);
            tokens.push_back({Token::Kind::String, span});
        } else if (match.hasCaptured("name") || match.hasCaptured("number")) {
            tokens.push_back({match.hasCaptured("name") ? Token::Kind::Name : Token::Kind::Number, span});
        } else if (first == '\n' || first == ';') {
            if (depth == 0)
                tokens.push_back({Token::Kind::End, span});
        } else if (first != '\\') {
            depth = std::max(0,
                             depth
                                 + (QStringView(u"([{").contains(first)       ? 1
                                        : QStringView(u")]}").contains(first) ? -1
                                                                              : 0));
            tokens.push_back({Token::Kind::Operator, span});
        }
        match = matchFrom(token, text, span.to);
    }
    tokens.push_back({Token::Kind::End, {text.size(), text.size()}});
    return tokens;
}

class Parser {
public:
    explicit Parser(const QString& code)
        : m_code(code)
    {
        m_module.withoutComments = code;
        m_tokens = tokenize(m_module.withoutComments);
    }

    Module parse()
    {
        for (; m_at < m_tokens.size(); ++m_at) {
            if (!atEnd())
                statement();
        }
        closeBlocks(0, m_code.size());
        return std::move(m_module);
    }

private:
    static constexpr int deepest = 48;

    const Token& token() const { return m_tokens[m_at]; }
    bool atEnd() const { return token().kind == Token::Kind::End; }
    QStringView word(std::size_t ahead = 0) const
    {
        const Span& span = m_tokens[std::min(m_at + ahead, m_tokens.size() - 1)].span;
        return QStringView(m_code).sliced(span.from, span.to - span.from);
    }
    bool takes(QStringView text)
    {
        const bool found = !atEnd() && word() == text;
        m_at += found ? 1 : 0;
        return found;
    }
    bool atCloser() const { return atEnd() || word() == u")" || word() == u"]" || word() == u"}"; }

    NodeId add(Node node, qsizetype from)
    {
        node.span = {from, m_at > 0 ? std::max(from, m_tokens[m_at - 1].span.to) : from};
        m_module.nodes.push_back(std::move(node));
        return static_cast<NodeId>(m_module.nodes.size()) - 1;
    }

    // Closes the blocks that a line with this indentation is outside of. Returns the outermost of them.
    std::optional<std::size_t> closeBlocks(qsizetype indent, qsizetype at)
    {
        std::optional<std::size_t> closed;
        for (; !m_open.empty() && m_open.back().second >= indent; m_open.pop_back()) {
            closed = m_open.back().first;
            m_module.blocks[*closed].span.to = at;
        }
        return closed;
    }

    void openBlock(Block block, qsizetype indent)
    {
        if (m_open.size() >= deepest)
            return;
        block.span.from = token().span.from;
        m_open.emplace_back(m_module.blocks.size(), indent);
        m_module.blocks.push_back(std::move(block));
    }

    void header(qsizetype indent, std::optional<std::size_t> closed)
    {
        Block block;
        const bool continues = word() == u"elif" || word() == u"else" || word() == u"except";
        if (continues && closed) {
            const Block& before = m_module.blocks[*closed];
            block.earlier.assign(before.earlier.begin(),
                                 before.earlier.begin() + std::min<qsizetype>(std::ssize(before.earlier), deepest));
            if (before.header != noNode)
                block.earlier.push_back(before.header);
        }
        if (word() == u"def" || word() == u"class") {
            block.kind = word() == u"def" ? Block::Kind::Function : Block::Kind::Class;
            ++m_at;
            block.header = postfix(0);
            if (!m_module.calls.empty() && m_module.calls.back() == block.header)
                m_module.calls.pop_back();
        } else if (takes(u"if") || takes(u"elif")) {
            block.header = expression(0);
        } else if (takes(u"except")) {
            block.header = add({.kind = Node::Kind::Literal, .literal = false}, token().span.from);
        } else if (!takes(u"else")) {
            return;
        }
        openBlock(std::move(block), indent);
        takes(u":");
    }

    void statement()
    {
        const qsizetype from = token().span.from;
        if (m_at == 0 || m_code[m_tokens[m_at - 1].span.from] == '\n') {
            const qsizetype indent = from - (m_at == 0 ? 0 : m_tokens[m_at - 1].span.to);
            header(indent, closeBlocks(indent, from));
        }
        const bool returns = takes(u"return");
        NodeId target = noNode; // of "a, b = f()", the first
        while (!atEnd()) {
            const std::size_t before = m_at;
            if (target != noNode && takes(u"=")) {
                const NodeId value = expression(0);
                assign(target, value);
                target = value;
            } else if (target != noNode && (word() == u"+=" || word() == u"*=" || word() == u"-=" || word() == u"/=")) {
                ++m_at;
                assign(target, add({}, from));
            } else if (const NodeId found = expression(0); target == noNode && m_at > before) {
                target = found;
            }
            m_at += m_at == before ? 1 : 0;
        }
        const auto function = std::find_if(m_open.rbegin(), m_open.rend(), [&](const auto& open) {
            return m_module.blocks[open.first].kind == Block::Kind::Function;
        });
        if (returns && function != m_open.rend())
            m_module.blocks[function->first].result = target;
    }

    void assign(NodeId target, NodeId value)
    {
        const Node& node = m_module[target];
        QString name = node.text;
        if (node.kind == Node::Kind::Subscript && !node.items.empty())
            name = m_module[node.subject].text + '.' + asText(m_module[node.items.front().value].literal);
        else if (node.kind != Node::Kind::Name)
            return;
        m_module.assignments[name].push_back({value, m_module[value].span.to});
    }

    // Reads up to a closing bracket. A comprehension or a lambda leaves its item as Other.
    std::vector<Item> items(int depth, bool isDict)
    {
        std::vector<Item> found;
        while (!atCloser()) {
            Item item{.from = token().span.from};
            if (takes(u"**")) {
                item.key = "**";
            } else if (!isDict && token().kind == Token::Kind::Name && (word(1) == u"=" || word(1) == u":")) {
                item.key = word().toString();
                ++m_at;
                if (takes(u":")) // a parameter's annotation
                    expression(depth + 1);
                takes(u"=");
            }
            item.value = expression(depth + 1);
            if (isDict && takes(u":")) {
                item.key = asText(m_module[item.value].literal);
                item.value = expression(depth + 1);
            }
            if (!atCloser() && word() != u",") {
                skipItem();
                item.value = add({}, m_module[item.value].span.from);
            }
            takes(u",");
            found.push_back(std::move(item));
        }
        m_at += atEnd() ? 0 : 1;
        return found;
    }

    void skipItem()
    {
        for (int depth = 0; !atEnd() && (depth > 0 || (!atCloser() && word() != u",")); ++m_at)
            depth += word() == u"(" || word() == u"[" || word() == u"{" ? 1 : atCloser() ? -1 : 0;
    }

    NodeId strings()
    {
        static const QRegularExpression parts(R"(\A(\w*)("""|'''|["'])(.*)\2\z)",
                                              QRegularExpression::DotMatchesEverythingOption);
        const qsizetype from = token().span.from;
        QString text;
        bool formats = false;
        for (; token().kind == Token::Kind::String; ++m_at) {
            const auto match = parts.match(word().left(4096).toString());
            formats = formats || match.captured(1).contains('f', Qt::CaseInsensitive);
            text += match.captured(3);
        }
        return add({.kind = formats ? Node::Kind::Format : Node::Kind::Literal, .text = text, .literal = text}, from);
    }

    NodeId atom(int depth)
    {
        static const QHash<QString, Json> constants{{"True", true},   {"true", true},    {"False", false},
                                                    {"false", false}, {"None", nullptr}, {"null", nullptr}};
        const qsizetype from = token().span.from;
        const QString text = word().left(200).toString();
        if (token().kind == Token::Kind::String)
            return strings();
        if (token().kind == Token::Kind::Number || constants.contains(text)) {
            ++m_at;
            return add({.kind = Node::Kind::Literal, .literal = constants.value(text, asNumber(text))}, from);
        }
        if (token().kind == Token::Kind::Name) {
            ++m_at;
            return add({.kind = Node::Kind::Name, .text = text}, from);
        }
        if (depth > deepest || !(takes(u"(") || takes(u"[") || takes(u"{")))
            return add({}, from);
        std::vector<Item> inside = items(depth, text == "{");
        if (text == "(" && inside.size() == 1)
            return inside.front().value;
        const bool isDict = text == "{" && (inside.empty() || !inside.front().key.isEmpty());
        return add({.kind = isDict ? Node::Kind::Dict : Node::Kind::List, .items = std::move(inside)}, from);
    }

    NodeId postfix(int depth)
    {
        const qsizetype from = token().span.from;
        NodeId node = atom(depth);
        while (depth <= deepest && m_module[node].kind != Node::Kind::Other) {
            if (word() == u"." && takes(u".") && token().kind == Token::Kind::Name) {
                const QString name = word().left(200).toString();
                ++m_at;
                node = m_module[node].kind == Node::Kind::Name
                    ? add({.kind = Node::Kind::Name, .text = m_module[node].text.right(200) + '.' + name}, from)
                    : add({.kind = Node::Kind::Attribute, .text = name, .subject = node}, from);
            } else if (const bool calls = takes(u"("); calls || takes(u"[")) {
                std::vector<Item> inside = items(depth, false);
                node = add({.kind = calls ? Node::Kind::Call : Node::Kind::Subscript,
                            .subject = node,
                            .items = std::move(inside)},
                           from);
                if (calls)
                    m_module.calls.push_back(node);
            } else {
                break;
            }
        }
        return node;
    }

    NodeId operation(int depth, qsizetype level)
    {
        static const QList<QStringList> levels{
            {"or"},     {"and"},          {"not"}, {"==", "!=", "<", ">", "<=", ">=", "is", "in"},
            {"+", "-"}, {"*", "/", "//"}, {"**"}};
        constexpr qsizetype negation = 2;
        constexpr qsizetype sum = 4;
        if (level == levels.size())
            return postfix(depth);
        const qsizetype from = token().span.from;
        if (depth <= deepest && ((level == negation && takes(u"not")) || (level == sum && takes(u"-")))) {
            const NodeId operand = operation(depth + 1, level == sum ? level + 1 : level);
            return add(
                {.kind = Node::Kind::Operator, .text = level == sum ? "-" : "not", .items = {{.value = operand}}},
                from);
        }
        NodeId left = operation(depth, level + 1);
        while (level != negation && !atEnd() && levels[level].contains(word())) {
            QString name = word().toString();
            ++m_at;
            if (name == "is")
                name = takes(u"not") ? "!=" : "==";
            const NodeId right = operation(depth, level + 1);
            left =
                add({.kind = Node::Kind::Operator, .text = name, .items = {{.value = left}, {.value = right}}}, from);
        }
        return left;
    }

    NodeId expression(int depth)
    {
        const qsizetype from = token().span.from;
        const NodeId value = operation(depth, 0);
        if (depth > deepest || !takes(u"if"))
            return value;
        const NodeId condition = operation(depth + 1, 0);
        const NodeId other = takes(u"else") ? expression(depth + 1) : add({}, from);
        return add({.kind = Node::Kind::Choice, .subject = condition, .items = {{.value = value}, {.value = other}}},
                   from);
    }

    const QString& m_code;
    Module m_module;
    std::vector<Token> m_tokens;
    std::size_t m_at = 0;
    std::vector<std::pair<std::size_t, qsizetype>> m_open; // blocks, with their headers' indentation
};

} // namespace

QString Module::callee(NodeId call) const
{
    const Node& node = (*this)[call];
    if (node.kind != Node::Kind::Call)
        return {};
    const Node& subject = (*this)[node.subject];
    return subject.kind == Node::Kind::Attribute ? '.' + subject.text : subject.text;
}

Module parseModule(const QString& code)
{
    return Parser(code).parse();
}

} // namespace headroom::python
