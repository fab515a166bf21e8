#include "ui/language.h"

#include "core/base/suggest.h"
#include "core/base/tr.h"

#include <QLibraryInfo>
#include <QLocale>
#include <QTranslator>

namespace headroom {
namespace {

constexpr Language supportedLanguages[] = {{"en", "English"}, {"zh_CN", "简体中文"}};

const Language* languageMeant(const QString& code)
{
    const QLocale asked(code);
    const auto* found = std::ranges::find_if(supportedLanguages, [&](const Language& language) {
        const QLocale supported(language.code);
        return supported.language() == asked.language() && supported.script() == asked.script();
    });
    return found == std::end(supportedLanguages) ? nullptr : found;
}

void installCatalog(const QString& name, const QString& folder)
{
    auto* translator = new QTranslator(QCoreApplication::instance());
    if (translator->load(name, folder))
        QCoreApplication::installTranslator(translator);
}

} // namespace

std::span<const Language> languages()
{
    return supportedLanguages;
}

QString systemLanguage()
{
    for (const QString& code : QLocale::system().uiLanguages()) {
        if (const Language* language = languageMeant(code))
            return language->code;
    }
    return supportedLanguages[0].code;
}

Result<void> installLanguage(const QString& code)
{
    const Language* language = code == "C" ? supportedLanguages : languageMeant(code);
    if (!language) {
        QStringList codes;
        for (const Language& supported : supportedLanguages)
            codes << supported.code;
        return fail(notOneOf(code, codes));
    }
    // A translator takes itself out when it is deleted.
    qDeleteAll(QCoreApplication::instance()->findChildren<QTranslator*>(Qt::FindDirectChildrenOnly));
    if (language != supportedLanguages) {
        installCatalog(QStringLiteral("qtbase_") + language->code, QLibraryInfo::path(QLibraryInfo::TranslationsPath));
        installCatalog(QStringLiteral("headroom_") + language->code, ":/i18n");
    }
    return {};
}

} // namespace headroom
