#pragma once

#include "core/doctor/diagnosis.h"

#include <QScrollArea>

class QVBoxLayout;

namespace headroom {

// A diagnosis from its cause down to what was assumed, or else a message in its place.
class DiagnosisView : public QScrollArea {
    Q_OBJECT

public:
    DiagnosisView();

    void showDiagnosis(const Diagnosis& diagnosis);
    void showHint(const QString& text);
    void showError(const QString& text);

Q_SIGNALS:
    void fixChosen(const headroom::Plan& plan);

private:
    void startPage();
    void addHeading(const QString& title);
    void addList(const QString& title, const char* name, const QStringList& items);
    void addRun(const Diagnosis& diagnosis);
    void addFix(const Fix& fix, int number, const Plan& before);
    void addFindings(const Findings& findings);

    QVBoxLayout* m_column = nullptr;
};

} // namespace headroom
