#include "ui/language.h"

#include "core/base/suggest.h"
#include "core/base/tr.h"

#include <QLibraryInfo>
#include <QLocale>
#include <QTranslator>

namespace headroom {
namespace {

constexpr Language spokenLanguages[] = {{"en", "English"}, {"zh_CN", "简体中文"}};

const Language* languageMeant(const QString& code)
{
    const QLocale asked(code);
    const auto* found = std::ranges::find_if(spokenLanguages, [&](const Language& language) {
        const QLocale spoken(language.code);
        return spoken.language() == asked.language() && spoken.script() == asked.script();
    });
    return found == std::end(spokenLanguages) ? nullptr : found;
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
    return spokenLanguages;
}

QString systemLanguage()
{
    for (const QString& code : QLocale::system().uiLanguages()) {
        if (const Language* language = languageMeant(code))
            return language->code;
    }
    return spokenLanguages[0].code;
}

Result<void> installLanguage(const QString& code)
{
    const Language* language = code == "C" ? spokenLanguages : languageMeant(code);
    if (!language) {
        QStringList codes;
        for (const Language& spoken : spokenLanguages)
            codes << spoken.code;
        return fail(notOneOf(code, codes));
    }
    // A translator takes itself out when it is deleted.
    qDeleteAll(QCoreApplication::instance()->findChildren<QTranslator*>(Qt::FindDirectChildrenOnly));
    if (language != spokenLanguages) {
        installCatalog(QStringLiteral("qtbase_") + language->code, QLibraryInfo::path(QLibraryInfo::TranslationsPath));
        installCatalog(QStringLiteral("headroom_") + language->code, ":/i18n");
    }
    return {};
}

} // namespace headroom
