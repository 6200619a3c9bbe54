#pragma once

#include <QWidget>

class QLabel;
class QToolButton;

class QSlider;

namespace moduscope {

class SampleList;
class Words;
struct Commands;
class SampleReview;
class SampleShelf;

/// The samples under review, as a grid or a list. The one that is selected is the current sample.
class SamplesPanel : public QWidget {
    Q_OBJECT
public:
    SamplesPanel(SampleReview& review, SampleShelf& samples, Words& words,
                 const Commands& commands);

private:
    void showListing();
    void showHeading();
    void showPosition();
    void resizePictures();

    SampleReview& m_review;
    SampleShelf& m_samples;
    const Commands& m_commands;
    QLabel* m_heading;
    QToolButton* m_explain;
    QSlider* m_size;
    SampleList* m_view;
};

} // namespace moduscope
