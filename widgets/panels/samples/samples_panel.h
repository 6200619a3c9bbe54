#pragma once

#include <QWidget>

class QLabel;
class QListView;
class QSlider;

namespace moduscope {

class SampleDelegate;
class SampleModel;
struct Commands;
class SampleReview;
class SampleShelf;

/// The samples under review, as a grid or a list. The one that is selected is the current sample.
class SamplesPanel : public QWidget {
    Q_OBJECT
public:
    SamplesPanel(SampleReview& review, SampleShelf& samples, const Commands& commands);

private:
    void showListing();
    void showPosition();
    void resizePictures();

    SampleReview& m_review;
    SampleShelf& m_samples;
    const Commands& m_commands;
    SampleModel* m_model;
    SampleDelegate* m_delegate;
    QLabel* m_heading;
    QSlider* m_size;
    QListView* m_view;
};

} // namespace moduscope
