#include "core/base/files.h"
#include "core/base/format.h"
#include "core/plan/settings.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

namespace {

QString allowedValues(const Setting& setting)
{
    const auto bound = [](double value) {
        return value >= 1e9 || value != std::floor(value) ? QString::number(value).remove("+0").remove('+')
                                                          : formatNumber(value, 0);
    };
    switch (setting.type) {
    case SettingType::Flag: return "true, false";
    case SettingType::Integer:
    case SettingType::Number: return bound(setting.least) + " to " + bound(setting.most);
    case SettingType::Choice:
        return '`' + QStringList(setting.choices.begin(), setting.choices.end()).join("` `") + '`';
    case SettingType::Text: return "text";
    case SettingType::TextList: return "list of text";
    case SettingType::Version: return "version";
    case SettingType::Object: break;
    }
    return "object";
}

QString referenceTables()
{
    QString text;
    QString section = "-";
    for (const Setting& setting : settings()) {
        if (const QString own = setting.key().contains('.') ? setting.key().section('.', 0, 0) : QString();
            own != section) {
            section = own;
            text += "\n### " + (own.isEmpty() ? "Top level" : '`' + own + '`')
                + "\n\n| key | values | meaning |\n|---|---|---|\n";
        }
        const QString meaning = QString(setting.help) + ' ' + setting.applies.reason;
        text += QStringLiteral("| `%1` | %2 | %3 |\n")
                    .arg(setting.key().mid(section.isEmpty() ? 0 : section.size() + 1), allowedValues(setting),
                         meaning.trimmed());
    }
    return text;
}

} // namespace

class TestReference : public QObject {
    Q_OBJECT

private Q_SLOTS:
    // HEADROOM_UPDATE_DOCS=1 rewrites the page's end from the settings table.
    void theManualListsTheSettingsTable()
    {
        const QString path = sourcePath("docs/plan.md");
        const QString page = readText(path).value();
        const QString current = page.section("\n### Top level", 0, 0) + referenceTables();
        if (qEnvironmentVariableIsSet("HEADROOM_UPDATE_DOCS"))
            QVERIFY(writeFile(path, current.toUtf8(), Overwrite::Yes));
        else
            QVERIFY2(page == current, "docs/plan.md is out of date: run this test with HEADROOM_UPDATE_DOCS=1");
    }
};

HEADROOM_TEST(TestReference)
#include "tst_reference.moc"
