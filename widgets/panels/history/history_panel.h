#pragma once

#include "widgets/panels/history/history_model.h"

#include <QWidget>

class QListView;

namespace moduscope {

class Document;
struct Commands;

/// The steps so far. Any can be switched off, removed or gone back to.
class HistoryPanel : public QWidget {
    Q_OBJECT
public:
    HistoryPanel(Document& document, const Commands& commands);

private:
    void refresh();
    void updateActions();
    /// -1 if there is none.
    int selectedRow() const;

    Document& m_document;
    HistoryModel m_model;
    QListView* m_list = nullptr;
    QAction* m_goTo = nullptr;
    QAction* m_switch = nullptr;
    QAction* m_remove = nullptr;
    QAction* m_save = nullptr;
};

} // namespace moduscope
