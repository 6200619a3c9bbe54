#pragma once

#include <QUndoView>

namespace moduscope {

/// The steps applied so far, with the undone ones dimmed. A click goes to that step.
class HistoryView : public QUndoView {
    Q_OBJECT
public:
    explicit HistoryView(QUndoStack& stack, QWidget* parent = nullptr);
};

} // namespace moduscope
