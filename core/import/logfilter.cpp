#include "core/import/logfilter.h"

#include "core/base/files.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/base/tr.h"

#include <QIODevice>
#include <QStringConverter>

#include <algorithm>
#include <array>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

namespace headroom {
namespace {

constexpr qsizetype chunkSize = 1 << 20;
constexpr std::size_t partBudget = 256 << 10; // bytes each for the start, errors between, last repeats and the end
constexpr std::size_t longestLine = 32 << 10;
constexpr std::size_t maxShapes = 200'000;
constexpr Count repeatsKept = 32;
constexpr Count troubleRepeatsKept = 128; // every rank reports, and the first to fail may print last

enum class ByteKind : unsigned char { Shape, Varies, Break, Bracket };

constexpr auto byteKinds = [] {
    std::array<ByteKind, 256> kinds{};
    for (const unsigned char c : std::string_view("0123456789 .,:#=>+-\xE2\x96"))
        kinds[c] = ByteKind::Varies;
    for (int block = 0x80; block < 0x90; ++block) // with \xE2\x96 above: the UTF-8 blocks of progress bars
        kinds[block] = ByteKind::Varies;
    kinds['\n'] = kinds['\r'] = ByteKind::Break;
    kinds[']'] = ByteKind::Bracket;
    return kinds;
}();

bool speaksOfTrouble(std::string_view line)
{
    // Switching on the first letter finds all the keywords in one pass over the line.
    const auto follows = [&](std::size_t at, std::initializer_list<std::string_view> words) {
        return std::ranges::any_of(words, [&](std::string_view word) { return line.substr(at).starts_with(word); });
    };
    for (std::size_t at = 0; at < line.size(); ++at) {
        bool found = false;
        switch (line[at]) {
        case 'x': found = follows(at, {"xception", "xitcode", "xit code", "xits with"}); break;
        case 'k': found = follows(at, {"kill"}); break;
        case 'K': found = follows(at, {"Kill"}); break;
        case 'g': found = follows(at, {"gnal "}); break;
        case 'f': found = follows(at, {"f memory", "fail"}); break;
        case 'r': found = follows(at, {"rror"}); break;
        case 'E': found = follows(at, {"ERROR"}); break;
        case 'F': found = follows(at, {"File \"", "FAILED"}); break;
        case 'I': found = follows(at, {"Illegal"}); break;
        case 'W': found = follows(at, {"WARN ", "Watchdog"}); break;
        default: break;
        }
        if (found)
            return true;
    }
    return false;
}

class LogFilter {
public:
    void add(std::string_view bytes)
    {
        const char* start = bytes.data();
        const char* const end = start + bytes.size();
        const ByteKind* const kinds = byteKinds.data();
        std::uint64_t shape = m_shape;
        for (const char* at = start; at != end; ++at) {
            const auto byte = static_cast<unsigned char>(*at);
            const ByteKind kind = kinds[byte];
            shape = kind == ByteKind::Shape ? shape * 33 + byte : shape;
            if (kind == ByteKind::Break || (kind == ByteKind::Bracket && endsBar({start, at}))) {
                endLine({start, kind == ByteKind::Break ? at : at + 1}, shape);
                start = at + 1;
                shape = 0;
            }
        }
        m_shape = shape;
        m_partial.append(start, end);
        if (m_partial.size() > longestLine)
            endLine({}, std::exchange(m_shape, 0));
    }

    QByteArray finish()
    {
        endLine({}, m_shape);
        m_kept.insert(m_kept.end(), m_end.begin(), m_end.end());
        m_kept.insert(m_kept.end(), m_lastRepeats.begin(), m_lastRepeats.end());
        std::ranges::sort(m_kept, {}, &Line::number);
        QByteArray text;
        for (const Line& line : m_kept)
            text.append(line.text.data(), std::ssize(line.text)).append('\n');
        return text;
    }

private:
    struct Line {
        Count number = 0;
        std::string text;
    };
    struct Repeats {
        Count seen = 0;
        Count allowed = repeatsKept;
        std::optional<std::size_t> last; // an index into m_lastRepeats
    };
    static constexpr std::size_t longestRepeat = 512;

    // A progress bar ends in "it/s]" or "s/it]", and the next output follows without a line break.
    bool endsBar(std::string_view line) const
    {
        return line.ends_with("/s") || line.ends_with("/it") || line.size() + m_partial.size() > longestLine / 2;
    }

    void endLine(std::string_view line, std::uint64_t shape)
    {
        if (!m_partial.empty())
            line = m_partial.append(line);
        for (; line.size() > longestLine; line.remove_prefix(longestLine))
            keep(line.substr(0, longestLine));
        if (!line.empty() && !isRepeat(line, shape))
            keep(line);
        m_partial.clear();
    }

    bool isRepeat(std::string_view line, std::uint64_t shape)
    {
        if (m_shapes.size() >= maxShapes && !m_shapes.contains(shape))
            return false;
        Repeats& repeats = m_shapes[shape];
        // Allow more repeats of errors, and of short lines such as "},", which recur within one config.
        if (++repeats.seen == repeatsKept && (line.size() < 16 || speaksOfTrouble(line)))
            repeats.allowed = troubleRepeatsKept;
        if (repeats.seen <= repeats.allowed)
            return false;
        if (!repeats.last && m_lastRepeats.size() < partBudget / longestRepeat) {
            repeats.last = m_lastRepeats.size();
            m_lastRepeats.emplace_back();
        }
        if (repeats.last) {
            m_lastRepeats[*repeats.last].number = ++m_lines;
            m_lastRepeats[*repeats.last].text.assign(line.substr(0, longestRepeat));
        }
        return true;
    }

    void keep(std::string_view line)
    {
        if (m_startSize < partBudget) {
            m_startSize += line.size() + 1;
            m_kept.push_back({++m_lines, std::string(line)});
            return;
        }
        m_end.push_back({++m_lines, std::string(line)});
        for (m_endSize += line.size() + 1; m_endSize > partBudget; m_end.pop_front()) {
            Line& oldest = m_end.front();
            m_endSize -= oldest.text.size() + 1;
            if (m_troubleSize < partBudget && speaksOfTrouble(oldest.text)) {
                m_troubleSize += oldest.text.size() + 1;
                m_kept.push_back(std::move(oldest));
            }
        }
    }

    std::string m_partial;
    std::uint64_t m_shape = 0;
    Count m_lines = 0;
    std::unordered_map<std::uint64_t, Repeats> m_shapes;
    std::vector<Line> m_kept;
    std::vector<Line> m_lastRepeats;
    std::deque<Line> m_end;
    std::size_t m_startSize = 0;
    std::size_t m_troubleSize = 0;
    std::size_t m_endSize = 0;
};

tl::unexpected<Error> logTooLarge(Bytes limit = logLimit)
{
    return fail(
        Tr::tr("larger than the limit of %1. Give its first and last thousand lines instead.").arg(formatBytes(limit)));
}

// A pipe gives only what it holds at the moment.
QByteArray readChunk(QIODevice& device)
{
    QByteArray chunk = device.read(chunkSize);
    for (QByteArray more; !chunk.isEmpty() && chunk.size() < chunkSize; chunk += more) {
        if (more = device.read(chunkSize - chunk.size()); more.isEmpty())
            break;
    }
    return chunk;
}

} // namespace

Result<QString> readLog(QIODevice& device, const StopCheck& stop, const DocumentCheck& isDocument)
{
    if (!device.isSequential() && device.size() > wholeBytes(logLimit))
        return logTooLarge();
    QByteArray chunk = readChunk(device);
    auto start = decodeText(chunk);
    if (!start || chunk.size() <= wholeBytes(wholeTextLimit))
        return start;

    const bool keepsAll = isDocument && isDocument(*start);
    const Bytes limit = keepsAll ? documentLimit : device.isSequential() ? pipedLogLimit : logLimit;
    // The filter reads UTF-8, so only a log whose byte-order mark says otherwise is decoded on the way.
    const auto encoding = QStringConverter::encodingForData(chunk).value_or(QStringConverter::Utf8);
    QStringDecoder decoder(encoding);
    QStringEncoder encoder(QStringConverter::Utf8);
    LogFilter filter;
    QByteArray whole;
    for (Count total = 0; !chunk.isEmpty(); chunk = readChunk(device)) {
        total += chunk.size();
        if (total > wholeBytes(limit))
            return keepsAll ? documentTooLarge() : logTooLarge(limit);
        if (stop && stop())
            return fail(Tr::tr("reading was stopped."));
        if (encoding != QStringConverter::Utf8)
            chunk = encoder(QString(decoder(chunk)));
        if (keepsAll)
            whole += chunk;
        else
            filter.add({chunk.constData(), static_cast<std::size_t>(chunk.size())});
    }
    return decodeText(keepsAll ? whole : filter.finish());
}

tl::unexpected<Error> documentTooLarge()
{
    return fail(Tr::tr("longer than the limit of %1.").arg(formatBytes(documentLimit)));
}

Result<QString> condenseLog(const QString& text)
{
    if (text.size() > wholeBytes(logLimit))
        return logTooLarge();
    if (text.size() <= wholeBytes(wholeTextLimit))
        return normalizedText(text);
    if (auto start = normalizedText(text.left(chunkSize)); !start)
        return start;
    QStringEncoder encoder(QStringConverter::Utf8);
    LogFilter filter;
    for (qsizetype at = 0; at < text.size(); at += chunkSize) {
        const QByteArray chunk = encoder(QStringView(text).mid(at, chunkSize));
        filter.add({chunk.constData(), static_cast<std::size_t>(chunk.size())});
    }
    return QString::fromUtf8(filter.finish());
}

} // namespace headroom
