#pragma once

#include "core/proposal/proposal.h"

#include <QDate>

#include <variant>

// What the proposal says, with no layout: the PDF, the HTML and the Markdown are all written from this.
// Every string is plain text.
namespace headroom {

struct Letterhead {
    QString title; // empty: from the plan
    QString author;
    QString currency; // empty: US dollars
    double rate = 1; // units of the currency to the dollar
    QDate date;

    double converted(double dollars) const { return currency.isEmpty() ? dollars : dollars * rate; }
    QString money(double dollars) const;
};

namespace block {

struct Title {
    QString kicker;
    QString text;
    QString byline;
};

struct Heading {
    QString text;
};

struct Paragraph {
    QString text;
    bool isNote = false;
};

struct Bullets {
    QStringList items;
};

// The answer, set apart: a sentence, and the few figures to remember.
struct Decision {
    struct Figure {
        QString label;
        QString value;
        QString remark;
    };

    QString label;
    QString sentence;
    QString detail;
    std::vector<Figure> figures;
};

// A cell's lines after the first are remarks.
struct Table {
    struct Column {
        QString title;
        double share = 1; // of the width
        bool figures = false; // aligned to the right
    };

    std::vector<Column> columns;
    std::vector<QStringList> rows;
    bool stressesFirst = false;
};

struct Chart {
    struct Point {
        double hours = 0;
        double cost = 0; // in the document's currency
        QString mark; // a listed option's letter
        bool qualifies = true;
    };

    std::vector<Point> points;
    std::optional<double> deadlineHours;
    std::optional<double> budget;
    QString timeAxis;
    QString costAxis;
    QString caption;
};

struct Bars {
    QString title;
    Estimate estimate;
};

struct Code {
    QString name;
    QString text;
};

// Lines to sign on, at the foot of a page. The page ends after them.
struct Signatures {
    QStringList labels;
};

} // namespace block

using DocumentBlock = std::variant<block::Title, block::Heading, block::Paragraph, block::Bullets, block::Decision,
                                   block::Table, block::Chart, block::Bars, block::Code, block::Signatures>;

struct Document {
    QString title;
    QString author;
    std::vector<DocumentBlock> blocks;
};

Document writeUp(const Proposal& proposal, const Letterhead& letterhead);

QString toMarkdown(const Document& document);

// The first page, for a terminal.
QString toSummary(const Document& document);

} // namespace headroom
