#include "ui/widgets/codeview.h"

#include "ui/style/theme.h"

#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QSyntaxHighlighter>

namespace headroom {
namespace {

// The formats share their few kinds of token, so one pattern serves them all.
class SyntaxColors : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    void highlightBlock(const QString& line) override
    {
        static const QRegularExpression token(
            R"re(((?<!\S)#(?!SBATCH).*))re" // a comment
            R"re(|("[^"]*+"(?=:)|(?<![\w./-])(?:[A-Za-z_][\w./-]*+(?=:(?:\s|$)|=)|--[\w-]++)))re" // a key or a flag
            R"re(|("(?:[^"\\]|\\.)*+"|'[^']*+'))re" // a string
            R"re(|((?<![\w./-])(?:-?\d[\d.e+-]*+|[Tt]rue|[Ff]alse|null|None)(?![\w/])))re" // a constant
            R"re(|(#SBATCH|^\s*(?:export|exec|set|srun|import|from|def|class|return|if|else|for|with)\b))re");
        constexpr qsizetype longestColoured = 2000;
        const Theme& colors = theme();
        const QColor inks[] = {colors.muted, colors.accent, colors.verdicts[Verdict::Fits].strong,
                               colors.dark ? 0xf2a968 : 0xa8480f, colors.dark ? 0xc9a4f5 : 0x6a3fa5};
        for (auto matches = token.globalMatch(line.left(longestColoured)); matches.hasNext();) {
            const QRegularExpressionMatch match = matches.next();
            setFormat(static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()),
                      inks[match.lastCapturedIndex() - 1]);
        }
    }
};

} // namespace

void setUpCodeView(QPlainTextEdit* view)
{
    view->setFont(codeFont());
    view->setTabChangesFocus(true);
    view->setLineWrapMode(QPlainTextEdit::NoWrap);
    new SyntaxColors(view->document());
}

} // namespace headroom
