#include "widgets/panels/sample/sound_bar.h"

#include "model/document/fixed_text.h"
#include "model/document/sound_player.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace moduscope {

SoundBar::SoundBar(Preview& preview, SoundPlayer& player)
{
    QPushButton* play = newButton("playSound", {}, tr("Listen to it at the model's sample rate"));
    QLabel* span = plainLabel();
    span->setObjectName("soundSpan");
    span->setForegroundRole(QPalette::PlaceholderText);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(play);
    layout->addWidget(span, 1);

    const auto follow = [this, &preview, &player, play, span] {
        const Sound* sound = preview.result() ? preview.result()->sound.get() : nullptr;
        setVisible(sound != nullptr);
        play->setText(player.isPlaying() ? tr("Stop") : tr("Play"));
        play->setIcon(icon(player.isPlaying() ? "stop-fill" : "play-fill"));
        if (sound != nullptr)
            span->setText(tr("%1 s, up to %2 kHz on a mel scale")
                              .arg(fixedText(sound->seconds(), 2))
                              .arg(double(sound->rate) / 2000, 0, 'g', 3));
    };
    connect(play, &QPushButton::clicked, &player, &SoundPlayer::toggle);
    connect(&preview, &Preview::resultChanged, this, follow);
    connect(&player, &SoundPlayer::changed, this, follow);
    hide();
    QMetaObject::invokeMethod(this, follow, Qt::QueuedConnection);
}

} // namespace moduscope
