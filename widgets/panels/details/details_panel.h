#pragma once

#include <QWidget>

class QFormLayout;
class QLabel;

namespace moduscope {

class Document;
class ModuleSelection;
class Preview;

/// The focused node's class, hyperparameters, shapes, FLOPs, memory and source line.
class DetailsPanel : public QWidget {
    Q_OBJECT

public:
    DetailsPanel(Document& document, ModuleSelection& selection, Preview& preview);

private:
    QLabel* addFact(const QString& title, const char* name);
    /// An empty text hides the row.
    void setFact(QLabel* label, const QString& text, const QString& toolTip = {});
    void refresh();

    Document& m_document;
    ModuleSelection& m_selection;
    Preview& m_preview;
    QFormLayout* m_form;
    QLabel* m_title;
    QLabel* m_class;
    QLabel* m_shapes;
    QLabel* m_flops;
    QLabel* m_size;
    QLabel* m_source;
};

} // namespace moduscope
