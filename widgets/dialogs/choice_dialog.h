#pragma once

#include <QDialog>

class QListView;
class QSortFilterProxyModel;

namespace moduscope {

/// Asks for one of many titles. Typing narrows them to those that have the text anywhere.
class ChoiceDialog : public QDialog {
    Q_OBJECT
public:
    ChoiceDialog(const QString& question, const QStringList& titles, int suggested,
                 QWidget* parent);

    /// An index into the titles, or -1. It can be accepted only with one.
    int choice() const;

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QSortFilterProxyModel* m_matches;
    QListView* m_list;
};

} // namespace moduscope
