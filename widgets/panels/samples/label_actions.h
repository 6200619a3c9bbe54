#pragma once

#include <QWidget>

namespace moduscope {

class SampleReview;

/// The buttons that settle the label of the chosen sample. Their keys work in `list`.
class LabelActions : public QWidget {
    Q_OBJECT
public:
    LabelActions(SampleReview& review, QWidget& list);

private:
    void refresh();
    void askForLabel();

    SampleReview& m_review;
    QAction* m_accept;
    QAction* m_reject;
    QAction* m_relabel;
};

} // namespace moduscope
