#pragma once

#include <QWidget>

class QLabel;
class QPushButton;
class QTableView;

namespace moduscope {

class Banner;
class TextTableModel;
class Document;
class HealthCheck;
class ModuleSelection;

/// The whole model's health list. Choosing a row focuses its module and tensor.
class HealthView : public QWidget {
    Q_OBJECT

public:
    HealthView(Document& document, ModuleSelection& selection, HealthCheck& health);

private:
    void refresh();
    void jumpTo(int row);

    Document& m_document;
    ModuleSelection& m_selection;
    HealthCheck& m_health;
    TextTableModel* m_findings;
    QTableView* m_table;
    Banner* m_problem;
    QLabel* m_hint;
    QPushButton* m_start;
};

} // namespace moduscope
