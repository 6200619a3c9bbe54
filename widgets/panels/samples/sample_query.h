#pragma once

#include <QWidget>

class QComboBox;
class QLineEdit;
class QMenu;
class QToolButton;

namespace moduscope {

class SampleReview;

/// Chooses which samples are listed, and in which order.
class SampleQuery : public QWidget {
    Q_OBJECT
public:
    explicit SampleQuery(SampleReview& review);

private:
    void refresh();
    void offerTerms();

    SampleReview& m_review;
    QComboBox* m_source;
    QToolButton* m_cell;
    QToolButton* m_subset;
    QLineEdit* m_filter;
    QMenu* m_terms;
    QComboBox* m_order;
};

} // namespace moduscope
