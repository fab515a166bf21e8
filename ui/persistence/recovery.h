#pragma once

#include "core/plan/plan.h"

#include <QLockFile>
#include <QTimer>

namespace headroom {

class PlanDocument;

// The recovery copies that crashes have left.
struct Leftovers {
    QString path; // of the newest copy that can be read, or empty
    Plan plan;
    QStringList problems; // one for each copy that cannot
};

// Keeps a copy of the plan while it has unsaved changes. A window deletes its copy when it closes, so an unlocked copy
// was left by a crash. Only their owner can read the copies.
class Recovery : public QObject {
public:
    explicit Recovery(PlanDocument& document);
    ~Recovery() override;

    static QString folder();
    // The newest first.
    static QStringList abandonedCopies();

    // Renames the damaged copies, so that each is reported once. Makes all of them private, and takes out their
    // secrets.
    static Leftovers leftovers();

    // Writes the copy now. Returns whether the plan would survive a crash.
    bool keepNow();

private:
    PlanDocument& m_document;
    QString m_path;
    QLockFile m_lock;
    QTimer m_pause;
};

} // namespace headroom
