#!/usr/bin/env python3
"""The three pages with a slider, in headless Chromium, under real key presses and clicks."""
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

HOSTILE = '</title></svg><script>window.hacked=1</script><img src=x onerror="hacked=1">'
NAME = '<b onclick=x>&lt'

SHOWN_TEXT = """[...document.querySelectorAll('svg text')]
    .filter(text => text.getClientRects().length && getComputedStyle(text).fillOpacity > 0.5)
    .map(text => text.textContent.replaceAll('\\u00a0', ' ')).join('|')"""


class Browser:
    """Speaks the DevTools protocol over descriptors 3 and 4, so that it opens no port."""

    def __init__(self, program):
        flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
            --disable-background-networking --disable-component-update --remote-debugging-pipe
            --no-proxy-server --user-data-dir=profile --window-size=1280,800""".split()
        flags.append('--host-resolver-rules=MAP * ~NOTFOUND')
        if os.geteuid() == 0:
            flags.append('--no-sandbox')
        self.process = subprocess.Popen(
            ['sh', '-c', 'exec "$@" 3<&0 4>&1 </dev/null >browser.log 2>&1', 'sh', program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self.unread, self.events, self.session = b'', [], {}
        target = self.call('Target.createTarget', url='about:blank')
        self.session = self.call('Target.attachToTarget', flatten=True, **target)
        self.call('Page.enable')
        self.call('Network.enable')
        self.call('Runtime.enable')

    def receive(self):
        while b'\0' not in self.unread:
            block = self.process.stdout.read1()
            assert block, Path('browser.log').read_text()
            self.unread += block
        message, self.unread = self.unread.split(b'\0', 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        request = {'id': 1, 'method': method, 'params': params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b'\0')
        self.process.stdin.flush()
        while 'id' not in (reply := self.receive()):
            pass
        return reply['result']

    def seen(self, method):
        return [event['params'] for event in self.events if event.get('method') == method]

    def value(self, expression):
        return self.call('Runtime.evaluate', expression=expression, returnByValue=True)['result'].get('value')

    def open(self, url):
        self.events.clear()
        self.call('Page.navigate', url=url)
        while self.value('location.href + document.readyState') != url + 'complete':
            pass

    def press(self, key, code):
        for kind in ('rawKeyDown', 'keyUp'):
            self.call('Input.dispatchKeyEvent', type=kind, key=key, windowsVirtualKeyCode=code)

    def click_slider(self, share):
        box = self.value('document.querySelector("input").getBoundingClientRect().toJSON()')
        for kind in ('mousePressed', 'mouseReleased'):
            self.call('Input.dispatchMouseEvent', type=kind, button='left', clickCount=1,
                      x=box['x'] + share * box['width'], y=box['y'] + box['height'] / 2)

    def close(self):
        self.session = {}
        self.process.stdin.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)


def check_page(browser, page, last, second, final):
    """`second` first shows in frame 1, and `final` in the last."""
    def shown_at(frame):
        counter = browser.value('document.querySelector("output").value')
        assert counter == f'{frame} / {last}', (page, counter, frame)
        return browser.value(SHOWN_TEXT)

    url = Path(page).resolve().as_uri()
    browser.open(url)
    text = shown_at(0)
    assert second not in text and final not in text, (page, text)
    assert NAME in text and HOSTILE.replace(' ', '') in text.replace('|', '').replace(' ', ''), text
    browser.press('ArrowLeft', 37)
    browser.press('ArrowRight', 39)
    assert second in shown_at(1) and final not in shown_at(1), page
    browser.click_slider(0.995)
    assert final in shown_at(last), page
    browser.press('ArrowLeft', 37)  # The slider has the focus now, and must not move twice.
    assert final not in shown_at(last - 1), page
    browser.press('Home', 36)
    assert shown_at(0) == text, page

    assert browser.value('window.hacked') is None, page
    assert browser.value('document.querySelectorAll("script, img, b").length') == 1, page
    assert not browser.seen('Runtime.exceptionThrown'), page
    fetched = [event['request']['url'] for event in browser.seen('Network.requestWillBeSent')]
    assert fetched == [url], fetched


def gradweave(*arguments):
    subprocess.run([os.environ['BUILD_DIR'] + '/gradweave', *arguments, '--title', HOSTILE],
                   check=True, stdout=subprocess.DEVNULL)


def main(program):
    gradweave('grad', f'E = `{NAME}`^2 + y^2', f'`{NAME}`=3', 'y=4', '--draw-steps', 'steps.html',
              '--draw-descent', 'descent.html', '--rate', '0.25', '--iterations', '4')
    Path('and.csv').write_text(f'{NAME},y,and\n0,0,no\n0,1,no\n1,0,no\n1,1,yes\n')
    gradweave('draw', '--perceptron', 'and.csv', 'updates.html')
    browser = Browser(program)
    try:
        check_page(browser, 'steps.html', 7, '|9|', '|6|')
        check_page(browser, 'descent.html', 4, 'step 1: 6.25 at (1.5, 2)', 'step 4')
        check_page(browser, 'updates.html', 11, '|1|1|0|0|-1|-1|', '|11|5|0|1|-1|-3|2|1|0')
    finally:
        browser.close()


if __name__ == '__main__':
    chromium = shutil.which('chromium') or shutil.which('chromium-browser')
    if not chromium:
        print('Chromium is not on the PATH (Debian: apt install chromium).')
        sys.exit(77)
    signal.signal(signal.SIGALRM, lambda *_: sys.exit('The browser did not answer.'))
    signal.alarm(120)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chdir(folder)
        main(chromium)
