#pragma once

#include <QStackedWidget>

namespace moduscope {

class Document;

/// Shows a panel while the model can run. Otherwise it says why not, and offers Import.
class ForwardGate : public QStackedWidget {
    Q_OBJECT

public:
    /// `purpose` starts a sentence: "Evaluating".
    ForwardGate(Document& document, QWidget* panel, const QString& purpose);

signals:
    void importRequested();
};

} // namespace moduscope
