#pragma once

#include <QStringList>

class QDropEvent;
class QMimeData;

namespace headroom {

QStringList localFiles(const QMimeData& contents);

// Accepts files or text, always as a copy: a move would take the text out of the editor that it came from.
void acceptFilesOrText(QDropEvent& event);

} // namespace headroom
