#pragma once

#include <QWidget>

class QLabel;
class QPushButton;
class QTableView;

namespace moduscope {

class Banner;
class TextTableModel;
class Workspace;

/// The whole model's health list. Choosing a row focuses its module and tensor.
class HealthView : public QWidget {
    Q_OBJECT

public:
    explicit HealthView(Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh();
    void jumpTo(int row);

    Workspace& m_workspace;
    TextTableModel* m_findings;
    QTableView* m_table;
    Banner* m_problem;
    QLabel* m_hint;
    QPushButton* m_start;
};

} // namespace moduscope
