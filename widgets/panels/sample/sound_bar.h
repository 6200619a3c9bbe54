#pragma once

#include <QWidget>

namespace moduscope {

class Preview;
class SoundPlayer;

/// Plays the current sample, and says what its picture spans. It is hidden unless that is a sound.
class SoundBar : public QWidget {
    Q_OBJECT
public:
    SoundBar(Preview& preview, SoundPlayer& player);
};

} // namespace moduscope
