#pragma once

#include "core/proposal/document.h"

namespace headroom {

// The words that the document's parts share.
struct Writer {
    const Proposal& proposal;
    const Letterhead& letterhead;
    std::vector<DocumentBlock> blocks;

    QString money(double dollars) const { return letterhead.money(dollars); }
    void heading(const QString& text) { blocks.emplace_back(block::Heading{text}); }
    void paragraph(const QString& text) { blocks.emplace_back(block::Paragraph{text}); }
    void note(const QString& text) { blocks.emplace_back(block::Paragraph{text, true}); }

    // The options or, where there are none, the near misses.
    std::vector<Listed> listed() const;
    QString priceSource(const Choice& choice) const;
};

QString letterOf(std::size_t index); // "A"
QString shortText(const QString& text); // a user's name for something, on one line and of a length that a page holds
QString nameOf(const Choice& choice); // "AWS p5.48xlarge (2 nodes)"
QString actionOf(const Choice& choice); // "Rent 8 × H100-SXM5-80GB from AWS"
QString particularsOf(const Choice& choice); // what the action leaves out: the instance type, or the GPUs
QString gpusOf(const Choice& choice); // "16 × H100-SXM5-80GB"
QString longDuration(Seconds time); // "40 minutes", "6.6 hours", "12 days"

void writeFirstPage(Writer& writer);
void writeOptions(Writer& writer);
void writeDetails(Writer& writer);

} // namespace headroom
