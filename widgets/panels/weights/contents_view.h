#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QTableView;

namespace moduscope {

class TextTableModel;
struct Commands;
class Document;

/// What the file holds beside the network, and the choice among its networks.
class ContentsView : public QWidget {
    Q_OBJECT

public:
    ContentsView(Document& document, const Commands& commands);

private:
    void refresh();

    Document& m_document;
    const Commands& m_commands;
    QWidget* m_chooser;
    QComboBox* m_key;
    TextTableModel* m_contents;
    QTableView* m_table;
    QLabel* m_hint;
};

} // namespace moduscope
