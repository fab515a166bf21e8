#include "tests/support/testing.h"
#include "ui/proposal/formats.h"
#include "ui/proposal/paper.h"

#include <QProcess>
#include <QTextDocument>

using namespace headroom;
using namespace headroom::testing;

class TestDocuments : public QObject {
    Q_OBJECT

    const QString m_name = "<b>a|b</b> =1+1 %1 *机房*";
    Document m_document;

    static QString poppler(const QString& tool, const QStringList& arguments, const QByteArray& pdf)
    {
        QProcess process;
        process.start(tool, arguments);
        process.write(pdf);
        process.closeWriteChannel();
        process.waitForFinished();
        return QString::fromUtf8(process.readAllStandardOutput());
    }

private Q_SLOTS:
    void initTestCase()
    {
        const Plan plan = planWith({"name=" + m_name, "training.method=lora", "workload.steps=9000"});
        const Inventory own{{{m_name, plan.hardware}}};
        const auto proposal = propose(plan, {own, {"Nebius"}});
        VERIFY_OK(proposal);
        m_document = writeUp(*proposal, {.author = m_name, .currency = "EUR", .rate = 0.5, .date = {2026, 1, 2}});
    }

    void convertsMoney()
    {
        QCOMPARE((Letterhead{.currency = "EUR", .rate = 0.5}.money(5000)), "EUR\u00a02,500");
        QCOMPARE((Letterhead{.currency = "£", .rate = 0.8}.money(2)), "£1.60");
    }

    void namesStayTextInMarkupFormats()
    {
        QTextDocument html;
        html.setHtml(toHtml(m_document));
        QTextDocument markdown;
        markdown.setMarkdown(toMarkdown(m_document));
        for (const QTextDocument* read : {&html, &markdown}) {
            QVERIFY(read->toPlainText().count("Use " + m_name) >= 2); // the recommendation, and its row
            QVERIFY(read->toPlainText().contains(m_name + " · 2026-01-02"));
        }
        QVERIFY(!toHtml(m_document).contains("<b>"));
    }

    void pdfHasTextOnItsPaper_data()
    {
        QTest::addColumn<QPageSize::PageSizeId>("paper");
        QTest::addColumn<QString>("size");
        QTest::newRow("A4") << QPageSize::A4 << "595 x 842";
        QTest::newRow("Letter") << QPageSize::Letter << "612 x 792";
    }

    void pdfHasTextOnItsPaper()
    {
        QFETCH(QPageSize::PageSizeId, paper);
        QFETCH(QString, size);
        const QByteArray pdf = toPdf(m_document, paper);
        QVERIFY(poppler("pdfinfo", {"-"}, pdf).contains(size));
        QVERIFY(!pdf.contains("/Subtype /Image"));
        const QStringList pages = poppler("pdftotext", {"-raw", "-", "-"}, pdf).remove(' ').split('\f');
        for (const QString& words : QStringList{"Use" + m_name, "Why less will not do", "Approved by", "EUR"})
            QVERIFY2(pages.front().contains(QString(words).remove(' ')), qPrintable(words));
        QVERIFY(pages.mid(1).join(QString()).contains("Theconfigforoption"));
    }

    void noPageEndsOnAHeadingOrOverflows()
    {
        const auto pageBlocks = pageBlocksOf(m_document, 4800);
        for (int height = 4000; height < 8000; height += 37) {
            for (const Page& page : paginate(pageBlocks, height)) {
                const PageBlock& last = pageBlocks.at(page.back().index);
                QVERIFY(!last.keepsWithNext);
                QVERIFY(page.back().top + last.height <= height + 0.01);
            }
        }
    }

    void aLongTableRepeatsItsHeader()
    {
        const block::Table table{{{"Machine"}}, std::vector<QStringList>(100, {"row"})};
        const auto pages = paginate(pageBlocksOf({.blocks = {table}}, 4800), 7000);
        QVERIFY(pages.size() > 1);
        for (const Page& page : pages)
            QCOMPARE(page.front().index, std::size_t{0});
    }
};

HEADROOM_TEST(TestDocuments)
#include "tst_documents.moc"
