#include "core/plan/plansecrets.h"

#include "core/base/json.h"
#include "core/base/secrets.h"
#include "core/base/tr.h"
#include "core/plan/recipesecrets.h"
#include "core/plan/settings.h"

#include <QRegularExpression>

namespace headroom {
namespace {

constexpr FindingType secretReplaced{
    "secret_left_out", Severity::Note, "launch.secrets",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "The secret in %1 is left out of the plan. Set the variable %2 when you launch.")};
constexpr FindingType secretVariable{
    "secret_left_out", Severity::Note, "launch.secrets",
    QT_TRANSLATE_NOOP("headroom::Tr", "%1 holds a secret, so the plan keeps only its name. Set it when you launch.")};
constexpr FindingType secretDropped{"secret_left_out", Severity::Note, nullptr,
                                    QT_TRANSLATE_NOOP("headroom::Tr", "A secret (%1) is left out of the plan.")};
constexpr FindingType secretOnDisk{
    "secret_left_out", Severity::Warning, nullptr,
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "The plan's file still holds a secret. Save or import the plan again to remove it, and revoke "
                      "the secret if the file was shared.")};

// "--hub-token" is HUB_TOKEN, and the password in --data_url is DATA_URL_PASSWORD.
QString variableNamedAfter(const QString& place)
{
    static const QRegularExpression others("[^A-Z0-9]+");
    static const QRegularExpression edges(R"(\A[\d_]+|_+\z)");
    const QString name = withoutSecrets(place).right(80).toUpper().replace(others, "_").remove(edges);
    // The suffix keeps it apart from variables such as HOME.
    return namesSecret(name) || name.endsWith(u"_SIGNATURE") ? name : name.isEmpty() ? "SECRET" : name + "_SECRET";
}

class SecretRemover {
public:
    SecretRemover(Plan& plan, QMap<QString, QString> variables, QStringList known)
        : m_plan(plan)
        , m_variables(std::move(variables))
        , m_known(std::move(known))
        , m_listed(plan.launch.secrets.value_or(QStringList()))
    {
        for (const auto& [name, value] : plan.launch.env.json().items())
            m_variables[QString::fromStdString(name)] = value.get<QString>();
    }

    LeftOut run()
    {
        for (const auto& [name, value] : m_variables.asKeyValueRange()) {
            const bool declared =
                (m_listed.contains(name) || m_known.contains(value)) && !value.isEmpty() && !value.contains('$');
            if ((declared || isSecretValue(name, withBraces(name, value))) && !m_holders.contains(value))
                m_holders[value] = name;
        }
        cleanArguments();
        cleanEnvironment();
        cleanOtherSettings();
        cleanModel();
        cleanRecipe();
        if (!m_listed.isEmpty())
            m_plan.launch.secrets = m_listed;
        m_result.values = m_holders.keys() + m_dropped;
        return m_result;
    }

private:
    void note(const Finding& finding)
    {
        const auto same = [&](const Finding& f) { return f.type == finding.type && f.arguments == finding.arguments; };
        if (std::ranges::none_of(m_result.findings, same))
            m_result.findings.append(finding);
    }

    QStringList knownSecrets() const { return m_holders.keys() + m_dropped + m_known; }

    QString listed(const QString& variable)
    {
        if (!m_listed.contains(variable))
            m_listed << variable;
        return variableReference(variable);
    }

    // The user's own variable where one holds the value.
    QString holderOf(const QString& value, const QString& place)
    {
        if (m_holders.contains(value))
            return m_holders[value];
        QString name = m_variables.key(value);
        if (name.isEmpty() || (!isDistinctive(value) && m_variables.keys(value).size() > 1)) {
            const QString stem = name = variableNamedAfter(place);
            for (int number = 2; m_variables.contains(name); ++number)
                name = stem + '_' + QString::number(number);
            m_variables[name] = value;
        }
        return m_holders[value] = name;
    }

    QString replacement(const QString& value, const QString& place, const QString& inner = {})
    {
        const QString variable = holderOf(value, place + '_' + inner);
        note({&secretReplaced, {place.isEmpty() ? QStringLiteral("launch.args") : withoutSecrets(place), variable}});
        return listed(variable);
    }

    // $NAME is a reference where its name or its place says "secret". In lower case it might be a password.
    QString withBraces(const QString& place, const QString& text) const
    {
        static const QRegularExpression bare(R"(\$([A-Za-z_]\w*+))");
        QString braced;
        qsizetype from = 0;
        for (const auto& match : bare.globalMatch(text)) {
            const QString name = match.captured(1);
            const bool inPlace = name == name.toUpper()
                && (match.captured() == text ? namesSecret(place) : isPassword(text, match.capturedEnd()));
            if (!inPlace && !namesSecret(name) && !m_listed.contains(name))
                continue;
            braced += text.sliced(from, match.capturedStart() - from) + variableReference(name);
            from = match.capturedEnd();
        }
        return braced + text.sliced(from);
    }

    static bool isPassword(const QString& text, qsizetype end)
    {
        return text.contains(u"://") && QStringView(text).sliced(end).startsWith('@');
    }

    void listReferences(const QString& place, const QString& text)
    {
        static const QRegularExpression reference(R"(\$\{([A-Za-z_]\w*+)\})");
        for (const auto& match : reference.globalMatch(text)) {
            const QString name = match.captured(1);
            if (!m_listed.contains(name)
                && (namesSecret(name) || namesSecret(place) || isPassword(text, match.capturedEnd()))) {
                listed(name);
                note(secretInVariable(name));
            }
        }
    }

    // A secret that was recognised in one place is one wherever else it stands.
    QString withKnownReplaced(const QString& place, QString text)
    {
        const QStringList values = knownSecrets();
        for (const QString& value : values) {
            if (repeatsSecret(text, value))
                text.replace(value, replacement(value, place));
        }
        return text;
    }

    QString cleanValue(const QString& flag, const QString& given)
    {
        const QString value = withBraces(flag, given);
        listReferences(flag, value);
        const auto secrets = findSecrets(value);
        // A URL with a password, where the user has it in a variable, is that variable.
        if (isSecretValue(flag, value) || (!secrets.empty() && !m_variables.key(value).isEmpty()))
            return replacement(value, flag);
        QString kept;
        qsizetype from = 0;
        for (const Secret& secret : secrets) {
            kept += value.sliced(from, secret.start - from) + replacement(secret.value, flag, secret.name);
            from = secret.start + secret.value.size();
        }
        return kept + value.sliced(from);
    }

    template <class Clean>
    void forEachArgument(Clean clean)
    {
        static const QRegularExpression flagWord(R"(\A(--?[A-Za-z][\w.-]*+)(?:=|\z))");
        QString flag;
        int values = 0;
        for (QString& word : *m_plan.launch.args) {
            const auto match = flagWord.match(word);
            if (match.hasMatch()) {
                flag = match.captured(1);
                values = 0;
            }
            const QString value = word.sliced(match.hasMatch() ? match.capturedEnd() : 0);
            // What follows a flag's first value may be an operand.
            if (!value.isEmpty())
                word = match.captured()
                    + clean(values++ == 0 || (!value.contains('=') && isDistinctive(value)) ? flag : QString(), value);
        }
    }

    void cleanArguments()
    {
        if (!m_plan.launch.args)
            return;
        forEachArgument([this](const QString& flag, const QString& value) { return cleanValue(flag, value); });
        forEachArgument([this](const QString& flag, const QString& value) { return withKnownReplaced(flag, value); });
    }

    bool holdsKnownSecret(const QString& name, const QString& value) const
    {
        const QStringList values = knownSecrets();
        return m_holders.value(value) == name
            || std::ranges::any_of(values, [&](const QString& secret) { return repeatsSecret(value, secret); });
    }

    void cleanEnvironment()
    {
        Json kept = Json::object();
        for (const auto& [key, given] : m_plan.launch.env.json().items()) {
            const QString name = QString::fromStdString(key);
            const QString value = withBraces(name, given.get<QString>());
            const auto inside = findSecrets(value);
            for (const Secret& secret : inside)
                m_dropped << secret.value;
            if (isSecretValue(name, value) || !inside.empty() || holdsKnownSecret(name, value)
                || (value == variableReference(name) && namesSecret(name)) || m_listed.contains(name)) {
                listed(name);
                note(secretInVariable(name));
            } else {
                listReferences(name, value);
                kept[key] = value;
            }
        }
        if (kept != m_plan.launch.env.json())
            m_plan.launch.env = JsonObject(std::move(kept));
    }

    // Names and paths reach files that no shell reads, so no variable can stand in.
    QString cleanText(const QString& place, const QString& given)
    {
        static const QRegularExpression login(R"(://\K(?:[^\s/:]*:)?(?:<token>|\$\{?\w+\}?)@)");
        QString text = withoutSecrets(given, knownSecrets());
        for (const QString& name : std::as_const(m_listed))
            text.replace(variableReference(name), hiddenSecret);
        text.remove(login);
        if (text != given) {
            for (const Secret& secret : findSecrets(given))
                m_dropped << secret.value;
            note(secretNotKept(place));
        }
        return text;
    }

    void cleanJson(const QString& place, Json& json)
    {
        if (json.is_string())
            json = cleanText(place, json.get<QString>());
        if (json.is_array())
            std::ranges::for_each(json, [&](Json& item) { cleanJson(place, item); });
        if (!json.is_object())
            return;
        for (auto member = json.begin(); member != json.end();) {
            const QString key = QString::fromStdString(member.key());
            if (takeMember(place + '.' + key, key, *member))
                member = json.erase(member);
            else
                cleanJson(place + '.' + key, *member++);
        }
    }

    bool takeMember(const QString& path, const QString& key, const Json& member)
    {
        const Json& first = member.is_array() && !member.empty() ? member.front() : member;
        const QString value = first.is_string() || first.is_number_integer() ? unquoted(first) : QString();
        if (value.isEmpty() || (!isSecretValue(key, value) && !(value.startsWith('$') && namesSecret(key))))
            return false;
        m_dropped << value;
        // deepspeed monitor/config.py: without the key, Comet reads this variable.
        if (path == u"strategy.deepspeed.comet.api_key"
            && jsonAt(m_plan.strategy.deepspeed.json(), "comet.enabled") == true) {
            const QString variable = QStringLiteral("COMET_API_KEY");
            listed(variable);
            note({&secretReplaced, {path, variable}});
        } else {
            note(secretNotKept(path));
        }
        return true;
    }

    void cleanOtherSettings()
    {
        for (const Setting& setting : settings()) {
            const bool holdsText = setting.type == SettingType::Text || setting.type == SettingType::TextList
                || setting.type == SettingType::Object;
            if (!holdsText || setting.path == "launch.args" || setting.path == "launch.env"
                || setting.path == "launch.secrets" || setting.path == "recipe.texts")
                continue;
            const SettingValue stated = setting.stated(m_plan);
            SettingValue value = stated;
            if (auto* text = std::get_if<QString>(&value)) {
                *text = cleanText(setting.key(), *text);
            } else if (auto* words = std::get_if<QStringList>(&value)) {
                for (QString& word : *words)
                    word = cleanText(setting.key(), word);
            } else if (const auto* object = std::get_if<JsonObject>(&stated)) {
                Json json = object->json();
                cleanJson(setting.key(), json);
                value = JsonObject(std::move(json));
            }
            if (value != stated)
                setting.assign(m_plan, value);
        }
    }

    // The rest of the text stays as it is, references to variables too.
    void cleanRecipe()
    {
        if (!m_plan.recipe.texts)
            return;
        QStringList texts = *m_plan.recipe.texts;
        for (QString& text : texts) {
            QStringList secrets = knownSecrets() + secretsInRecipe(text);
            secrets.removeIf([](const QString& value) {
                return value.isEmpty() || value == secretPlaceholder || value.startsWith('$');
            });
            secrets.removeDuplicates();
            std::ranges::sort(secrets, std::greater(), &QString::size);
            for (const QString& secret : std::as_const(secrets)) {
                if (isDistinctive(secret))
                    text.replace(secret, secretPlaceholder);
                else
                    text.replace(QRegularExpression(R"((?:(?<![\w./-])|(?<=:-|-p)))"
                                                    + QRegularExpression::escape(secret) + R"((?![\w./-]))"),
                                 secretPlaceholder);
            }
        }
        m_plan.recipe.texts = texts;
    }

    // from_pretrained saves the keyword arguments that it does not know in config.json, a token among them.
    void cleanModel()
    {
        if (!m_plan.model || m_plan.model->inCatalog)
            return;
        Json config = m_plan.model->config.json();
        cleanJson(QStringLiteral("model"), config);
        const QString name = cleanText(QStringLiteral("model._name_or_path"), m_plan.model->name);
        if (name == m_plan.model->name && config == m_plan.model->config.json())
            return;
        Model model = *m_plan.model;
        model.name = name;
        model.config = JsonObject(std::move(config));
        m_plan.model = std::make_shared<const Model>(std::move(model));
    }

    Plan& m_plan;
    QMap<QString, QString> m_variables; // names to values
    QMap<QString, QString> m_holders; // secrets to the names of their variables
    QStringList m_known;
    QStringList m_dropped; // secrets that no variable stands for
    QStringList m_listed;
    LeftOut m_result;
};

} // namespace

LeftOut leaveOutSecrets(Plan& plan, const QMap<QString, QString>& variables, const QStringList& known)
{
    return SecretRemover(plan, variables, known).run();
}

Finding secretNotKept(const QString& place)
{
    return {&secretDropped, {place}};
}

Finding secretInVariable(const QString& variable)
{
    return {&secretVariable, {variable}};
}

Finding secretStillInFile()
{
    return {&secretOnDisk};
}

} // namespace headroom
