#pragma once

#include "core/proposal/document.h"

#include <QPageLayout>
#include <QPageRanges>
#include <QPageSize>

// The proposal as a file. PDF and HTML need a QGuiApplication, for the fonts.
namespace headroom {

enum class DocumentFormat { Pdf, Html, Markdown };

// By the name's ending.
Result<DocumentFormat> documentFormat(const QString& path);

QByteArray toPdf(const Document& document, QPageSize::PageSizeId paper);
QByteArray toPdf(const Document& document, const QPageLayout& layout, const QPageRanges& pages);

// One file, with its pictures inline as SVG.
QString toHtml(const Document& document);

Result<void> saveDocument(const Document& document, const QString& path, QPageSize::PageSizeId paper,
                          Overwrite overwrite);

} // namespace headroom
