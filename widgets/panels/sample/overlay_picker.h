#pragma once

#include <QWidget>

class QComboBox;
class QLabel;

namespace moduscope {

class ClassTitles;
class Preview;
class SamplePicture;
class SampleReview;

/// Chooses what is painted over a sample with a mask or with boxes, and says what the colours mean.
/// It is hidden for any other sample.
class OverlayPicker : public QWidget {
    Q_OBJECT
public:
    OverlayPicker(SamplePicture& picture, Preview& preview, SampleReview& review,
                  const ClassTitles& classTitles);

private:
    void paintOverlay();

    SamplePicture& m_picture;
    Preview& m_preview;
    SampleReview& m_review;
    const ClassTitles& m_classTitles;
    QComboBox* m_overlay;
    QLabel* m_key;
};

} // namespace moduscope
