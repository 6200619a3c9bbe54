#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QTableView;

namespace moduscope {

class Banner;
class SortedTable;
class Workspace;

/// How far each module's weights are from another file's. Choosing a row focuses its module.
class ComparisonView : public QWidget {
    Q_OBJECT

public:
    explicit ComparisonView(Workspace& workspace, QWidget* parent = nullptr);

    void chooseFile();

private:
    void refresh();

    Workspace& m_workspace;
    QLabel* m_summary;
    QComboBox* m_key;
    Banner* m_warnings;
    SortedTable* m_rows;
    QTableView* m_table;
    QLabel* m_hint;
};

} // namespace moduscope
