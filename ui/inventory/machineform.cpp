#include "ui/inventory/machineform.h"

#include "core/base/tr.h"
#include "core/resolve/resolve.h"
#include "ui/document/settingtext.h"
#include "ui/style/theme.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/valuebox.h"

#include <QComboBox>
#include <QCompleter>
#include <QFormLayout>
#include <QLabel>

namespace headroom {
namespace {

QCompleter* gpuNameCompleter(QObject* parent)
{
    QStringList names;
    for (const GpuEntry& entry : gpuCatalog())
        names << entry.gpu.name;
    auto* completer = new QCompleter(names, parent);
    completer->setCaseSensitivity(Qt::CaseInsensitive);
    completer->setFilterMode(Qt::MatchContains);
    return completer;
}

QString labelWithUnit(const Setting& setting)
{
    QString label = Tr::tr(setting.label);
    for (const auto& [ending, unit] :
         {std::pair{"_gib", "GiB"}, {"_gb_s", "GB/s"}, {"_gbit_s", "Gbit/s"}, {"_hour", "$"}}) {
        if (setting.path.ends_with(ending))
            return QStringLiteral("%1 (%2)").arg(label, unit);
    }
    return label;
}

} // namespace

MachineForm::MachineForm(std::function<void(const Machine&)> edited)
    : m_edited(std::move(edited))
    , m_name(new ValueBox)
    , m_problem(wrappedLabel({}, "machineProblem"))
{
    auto* form = new QFormLayout(this);
    form->setContentsMargins(12, 0, 0, 0);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    setTextColor(m_problem, theme().tone(Severity::Error).strong);
    form->addRow(m_problem);
    m_name->setObjectName("machineName");
    form->addRow(Tr::tr("Name"), m_name);
    connect(m_name, &ValueBox::entered, this, [this](const QString& text) {
        m_machine.name = text;
        m_edited(m_machine);
    });
    connect(m_name, &ValueBox::abandoned, this, [this] { showMachine(m_machine); });

    // What nearly every machine states comes first.
    QList<const Setting*> rows;
    for (const char* key : {"hardware.gpu.name", "hardware.gpus_per_node", "hardware.nodes", "hardware.host_ram_gib",
                            "hardware.cpu_cores", "hardware.price_per_hour"})
        rows << findSetting(key);
    for (const Setting& setting : settings()) {
        if (setting.path.starts_with("hardware.") && !rows.contains(&setting))
            rows << &setting;
    }
    for (const Setting* setting : std::as_const(rows)) {
        QWidget* editor = makeEditor(*setting);
        editor->setObjectName(setting->key());
        editor->setToolTip(plainTip(Tr::tr(setting->help)));
        form->addRow(labelWithUnit(*setting), editor);
    }
}

QWidget* MachineForm::makeEditor(const Setting& setting)
{
    if (setting.type == SettingType::Choice) {
        auto* choices = new QComboBox;
        choices->addItem({});
        for (const char* choice : setting.choices)
            choices->addItem(choice);
        connect(choices, &QComboBox::textActivated, this,
                [this, &setting](const QString& text) { enter(setting, text); });
        return m_choices.emplace_back(&setting, choices).second;
    }
    auto* box = new ValueBox;
    if (setting.type == SettingType::Text)
        box->setCompleter(gpuNameCompleter(box));
    connect(box, &ValueBox::entered, this, [this, &setting](const QString& text) { enter(setting, text); });
    connect(box, &ValueBox::abandoned, this, [this] { showMachine(m_machine); });
    return m_boxes.emplace_back(&setting, box).second;
}

void MachineForm::showMachine(const Machine& machine)
{
    m_machine = machine;
    const Plan plan{.hardware = machine.hardware};
    m_name->showValue(machine.name);
    for (const auto& [setting, box] : m_boxes) {
        box->showValue(settingText(*setting, setting->stated(plan)));
        if (setting->type == SettingType::Text)
            box->setPlaceholderText(machine.unmatchedGpu);
    }
    for (const auto& [setting, choices] : m_choices)
        choices->setCurrentText(settingText(*setting, setting->stated(plan)));
    const auto& gpu = machine.hardware.gpu;
    const bool isUnknown = gpu.name && gpusNamed(*gpu.name).empty();
    const auto resolved =
        gpu.name || machine.unmatchedGpu.isEmpty() ? resolveGpu(gpu) : resolveGpu({machine.unmatchedGpu});
    showText(m_problem,
             resolved || (!gpu.name && machine.unmatchedGpu.isEmpty()) ? QString()
                 : isUnknown ? Tr::tr("This GPU is not in the catalog. Give its memory, 16-bit TFLOPS and bandwidth.")
                             : reasonOf(resolved.error()));
}

void MachineForm::enter(const Setting& setting, const QString& text)
{
    Plan plan{.hardware = m_machine.hardware};
    if (const auto assigned = assignTyped(plan, setting, text); !assigned) {
        showText(m_problem, Tr::tr(setting.label) + ": " + reasonOf(assigned.error()));
        return;
    }
    m_machine.hardware = plan.hardware;
    if (plan.hardware.gpu.name)
        m_machine.unmatchedGpu.clear();
    m_edited(m_machine);
}

} // namespace headroom
