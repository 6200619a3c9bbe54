#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QTableView;

namespace moduscope {

class TextTableModel;
class Workspace;

/// What the file holds beside the network, and the choice among its networks.
class ContentsView : public QWidget {
    Q_OBJECT

public:
    explicit ContentsView(Workspace& workspace, QWidget* parent = nullptr);

signals:
    void keyRequested(const QString& key);

private:
    void refresh();

    Workspace& m_workspace;
    QWidget* m_chooser;
    QComboBox* m_key;
    TextTableModel* m_contents;
    QTableView* m_table;
    QLabel* m_hint;
};

} // namespace moduscope
