#include "ui/proposal/formats.h"

#include "core/base/text.h"
#include "core/base/tr.h"
#include "ui/proposal/paper.h"

#include <QBuffer>
#include <QFileInfo>
#include <QPdfWriter>

namespace headroom {

Result<DocumentFormat> documentFormat(const QString& path)
{
    const QString ending = QFileInfo(path).suffix().toLower();
    if (ending == "pdf")
        return DocumentFormat::Pdf;
    if (ending == "html" || ending == "htm")
        return DocumentFormat::Html;
    if (ending == "md")
        return DocumentFormat::Markdown;
    return fail(Tr::tr("%1 does not end in .pdf, .html or .md.").arg(quoted(path)));
}

QByteArray toPdf(const Document& document, QPageSize::PageSizeId paper)
{
    return toPdf(document, QPageLayout(QPageSize(paper), QPageLayout::Portrait, {}), {});
}

QByteArray toPdf(const Document& document, const QPageLayout& layout, const QPageRanges& pages)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setPageLayout(layout);
    writer.setPageRanges(pages);
    writer.setResolution(static_cast<int>(paperDpi));
    writer.setTitle(document.title);
    writer.setCreator(QStringLiteral("Headroom"));
    printDocument(document, writer);
    return buffer.data();
}

Result<void> saveDocument(const Document& document, const QString& path, QPageSize::PageSizeId paper,
                          Overwrite overwrite)
{
    return documentFormat(path).and_then([&](DocumentFormat format) {
        if (format == DocumentFormat::Pdf)
            return writeFile(path, toPdf(document, paper), overwrite);
        return writeFile(path, (format == DocumentFormat::Html ? toHtml(document) : toMarkdown(document)).toUtf8(),
                         overwrite);
    });
}

} // namespace headroom
