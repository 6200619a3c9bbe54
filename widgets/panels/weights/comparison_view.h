#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QTableView;

namespace moduscope {

class Banner;
class SortedTable;
struct Commands;
class Comparer;
class Document;
class ModuleSelection;

/// How far each module's weights are from another file's. Choosing a row focuses its module.
class ComparisonView : public QWidget {
    Q_OBJECT

public:
    ComparisonView(Document& document, ModuleSelection& selection, Comparer& comparer,
                   const Commands& commands);

private:
    void refresh();

    Document& m_document;
    ModuleSelection& m_selection;
    Comparer& m_comparer;
    QLabel* m_summary;
    QComboBox* m_key;
    Banner* m_warnings;
    SortedTable* m_rows;
    QTableView* m_table;
    QLabel* m_hint;
};

} // namespace moduscope
