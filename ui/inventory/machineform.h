#pragma once

#include "core/inventory/inventory.h"
#include "core/plan/settings.h"

#include <QWidget>

#include <functional>

class QComboBox;
class QLabel;

namespace headroom {

class ValueBox;

// One machine's name and hardware. Each editor's object name is its plan key.
class MachineForm : public QWidget {
public:
    explicit MachineForm(std::function<void(const Machine&)> edited);

    void showMachine(const Machine& machine);

private:
    QWidget* makeEditor(const Setting& setting);
    void enter(const Setting& setting, const QString& text);

    std::function<void(const Machine&)> m_edited;
    Machine m_machine;
    ValueBox* m_name;
    QLabel* m_problem;
    std::vector<std::pair<const Setting*, ValueBox*>> m_boxes;
    std::vector<std::pair<const Setting*, QComboBox*>> m_choices;
};

} // namespace headroom
