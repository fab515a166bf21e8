#pragma once

#include "ui/controls/searchpopup.h"
#include "ui/widgets/backgroundjob.h"

namespace headroom {

class PlanDocument;

// The catalog's models and those in the Hugging Face cache.
class ModelPicker : public PickerButton {
    Q_OBJECT

public:
    explicit ModelPicker(PlanDocument& document);

Q_SIGNALS:
    void fileWanted();

private:
    void refresh();
    void popUp();

    PlanDocument& m_document;
    BackgroundJob m_scan;
};

class GpuPicker : public PickerButton {
    Q_OBJECT

public:
    explicit GpuPicker(PlanDocument& document);

Q_SIGNALS:
    void machinesWanted();

private:
    void refresh();
    void popUp();

    PlanDocument& m_document;
};

} // namespace headroom
