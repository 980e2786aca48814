// The three browser engines, each with how to launch it and why its tests are skipped, if they are.
import { launch } from 'puppeteer-core';
import { launchChromium } from '../../scripts/lib/chromium.mjs';
import { findFirefox } from '../../scripts/lib/firefox.mjs';
import { findWebKit, launchWebKit } from '../../scripts/lib/webkit.mjs';
import { skipWithout } from './project.mjs';

export const launchFirefox = (extraPrefsFirefox) =>
  launch({ browser: 'firefox', executablePath: findFirefox(), timeout: 180_000, extraPrefsFirefox });

export const BROWSERS = [
  ['Chromium', launchChromium, false],
  ['Firefox', launchFirefox, skipWithout(findFirefox(), 'Firefox')],
  ['WebKit', launchWebKit, skipWithout(findWebKit(), 'WebKit')],
];
