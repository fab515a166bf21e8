#pragma once

#include <QLockFile>
#include <QTimer>

namespace headroom {

class PlanDocument;

// Keeps a copy of the plan while it has unsaved changes. A window that closes takes its copy with it, so a copy
// whose lock nobody holds was left by a crash.
class Recovery : public QObject {
public:
    explicit Recovery(PlanDocument& document);
    ~Recovery() override;

    static QString folder();
    // The newest first.
    static QStringList abandonedCopies();

    void keepNow();

private:
    PlanDocument& m_document;
    QString m_path;
    QLockFile m_lock;
    QTimer m_pause;
};

} // namespace headroom
