#pragma once

#include "core/model/model.h"

#include <QDialog>

class QDialogButtonBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QScrollArea;

namespace headroom {

// A model by its config: a box for each of its sizes, beside the whole JSON. It deletes itself when it closes.
class ModelEditor : public QDialog {
public:
    ModelEditor(const Model& start, QWidget* parent);

    const ModelPtr& model() const { return m_model; }

private:
    void readConfig();
    void makeSizeBoxes();

    ModelPtr m_model;
    QLineEdit* m_name;
    QScrollArea* m_sizes;
    QPlainTextEdit* m_config;
    QLabel* m_outcome;
    QDialogButtonBox* m_buttons;
    bool m_boxIsWriting = false;
};

} // namespace headroom
