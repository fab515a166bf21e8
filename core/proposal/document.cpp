#include "core/base/format.h"
#include "core/base/tr.h"
#include "core/proposal/writer.h"

namespace headroom {

QString Letterhead::money(double dollars) const
{
    QString figure = formatDollars(converted(dollars));
    if (currency.isEmpty())
        return figure;
    const QString sign = shortText(currency).left(12);
    return sign + (sign.size() > 1 ? QString(QChar::Nbsp) : QString()) + figure.mid(1);
}

Document writeUp(const Proposal& proposal, const Letterhead& letterhead)
{
    Document document{shortText(letterhead.title), shortText(letterhead.author)};
    if (document.title.isEmpty())
        document.title = shortText(proposal.plan.name.value_or(QString()));
    if (document.title.isEmpty())
        document.title = Tr::tr("Fine-tuning %1").arg(shortText(shortName(*proposal.job.model)));
    QStringList byline{document.author, letterhead.date.toString(Qt::ISODate)};
    byline.removeAll(QString());

    Writer writer{proposal, letterhead};
    writer.blocks.emplace_back(block::Title{Tr::tr("Hardware proposal"), document.title, byline.join(" · ")});
    writeFirstPage(writer);
    writeOptions(writer);
    writeDetails(writer);
    document.blocks = std::move(writer.blocks);
    return document;
}

} // namespace headroom
