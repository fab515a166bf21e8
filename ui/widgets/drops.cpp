#include "ui/widgets/drops.h"

#include <QDropEvent>
#include <QMimeData>
#include <QUrl>

namespace headroom {

QStringList localFiles(const QMimeData& contents)
{
    QStringList paths;
    for (const QUrl& url : contents.urls()) {
        if (url.isLocalFile())
            paths << url.toLocalFile();
    }
    return paths;
}

void acceptFilesOrText(QDropEvent& event)
{
    event.setDropAction(Qt::CopyAction);
    event.setAccepted(event.mimeData()->hasText() || !localFiles(*event.mimeData()).isEmpty());
}

} // namespace headroom
