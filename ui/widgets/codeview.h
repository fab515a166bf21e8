#pragma once

class QPlainTextEdit;

namespace headroom {

// A fixed-width font, Tab that moves the focus, and colours for JSON, YAML, shell and Python alike.
void setUpCodeView(QPlainTextEdit* view);

} // namespace headroom
